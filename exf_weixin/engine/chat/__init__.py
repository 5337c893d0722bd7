"""From a person's words to what they mean: mentions, commands and answers to questions."""
