"""Your whole team of AI agents in one WeChat chat."""

__version__ = "2.0.0"
