"""The computer that holds a directory: this one, or another over SSH."""
