"""Snapshots of a directory, in a private git repository outside it. One caller at a time may use a directory's."""
