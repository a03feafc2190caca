"""The MCP server, by which an agent reads a store."""
