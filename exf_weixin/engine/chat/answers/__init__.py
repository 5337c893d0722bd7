"""Words that answer a question: what the ruling is told of them, and what is done and said after it."""
