"""A trial's life: its copy is made, set beside the others, merged into the project, and removed."""
