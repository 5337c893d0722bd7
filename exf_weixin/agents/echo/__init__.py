"""An agent that repeats what it is told."""
