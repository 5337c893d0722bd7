"""Agents that speak the Agent Client Protocol, through its official SDK."""
