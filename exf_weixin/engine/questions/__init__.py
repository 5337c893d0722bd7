"""Whatever waits for a person's word, and the rules for when that word counts."""
