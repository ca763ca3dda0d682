"""From a rule's words to checks, and a command or a write against them. Nothing here runs a command."""
