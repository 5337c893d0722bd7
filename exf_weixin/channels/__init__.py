"""The ways to a person. A channel owns delivery and quotes, and reports only what was shown or has failed."""
