"""The text of the documents that people send. `read` does it in a child process, which `child` is."""
