"""Sessions in the user's own terminals: one relay, and an adapter for each agent."""
