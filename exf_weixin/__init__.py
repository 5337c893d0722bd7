"""Your whole team of AI agents in one WeChat chat."""

__version__ = "1.0.0"
