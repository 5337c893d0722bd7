"""Real daemons, killed at random moments while people and commands use them."""
