"""Looking into an agent's directory, without changing it or running anything that it holds."""
