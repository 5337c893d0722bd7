"""Words that answer a question: `reading` says what they mean, and `giving` where they land."""
