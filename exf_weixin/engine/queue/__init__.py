"""Jobs: how they come in, the states that they pass through, and what a failure leads to."""
