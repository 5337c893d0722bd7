"""Reading what is behind a link."""
