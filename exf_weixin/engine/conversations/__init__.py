"""Conversations: how they are opened, named and found, and the board that lists them."""
