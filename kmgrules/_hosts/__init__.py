"""Inside real agents: hooks, installation, transcripts and MCP."""
