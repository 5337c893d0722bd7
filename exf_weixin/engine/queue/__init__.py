"""Jobs: how they come in, wait in their lanes, run and end."""
