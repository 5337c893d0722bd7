"""The tools that agents get: over MCP for a coding agent, and in its own loop for a model."""
