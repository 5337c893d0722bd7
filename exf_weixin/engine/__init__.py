"""What becomes of a message. Knows no channel."""
