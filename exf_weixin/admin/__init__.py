"""What the command line and the MCP server call: status, repairs, notes, the service, starting and stopping."""
