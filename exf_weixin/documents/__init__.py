"""The text of the documents that people send. `read` extracts it in a child process, which runs `child.py`."""
