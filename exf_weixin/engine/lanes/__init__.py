"""Runs the jobs: a worker for each lane, an attempt at each job, and the sessions that they use."""
