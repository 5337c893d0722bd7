"""Your whole team of AI agents in one WeChat chat."""

__version__ = "3.0.0"
