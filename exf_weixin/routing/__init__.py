"""From a person's text to what they mean. Pure functions only."""
