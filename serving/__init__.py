"""One registry of operations, offered over MCP, the command line and Python."""
