"""Puts the connector where the system and the agents look for it."""
