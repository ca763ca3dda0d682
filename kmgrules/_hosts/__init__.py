"""Inside real agents: hooks, installation and MCP. These only translate."""
