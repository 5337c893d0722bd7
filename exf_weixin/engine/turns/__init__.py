"""A turn, whoever started it: its consent, calls, steps and files, and how its answer is posted."""
