"""Stopping work: which is meant, whether the stop is a repeat, and ending it."""
