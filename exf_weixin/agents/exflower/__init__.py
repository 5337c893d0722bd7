"""The agents of ExFlower, a desktop app."""
