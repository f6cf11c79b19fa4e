"""The MCP server. Nothing outside this folder knows MCP."""
