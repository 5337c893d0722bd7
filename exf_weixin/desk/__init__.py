"""An adapter for each agent's terminal, and what installs them."""
