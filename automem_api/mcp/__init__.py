"""The memory as MCP tools. They only call the HTTP API, so every rule stays there."""
