"""All between a message and its reply. It knows no channel; `assembly` puts it together."""
