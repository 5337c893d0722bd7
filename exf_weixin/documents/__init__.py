"""Reads the documents that people send (`reading.py`), and writes those that they ask for (`writing.py`)."""
