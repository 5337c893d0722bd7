"""One writer for each format. Only the child process loads them."""
