"""Models behind an OpenAI-style API."""
