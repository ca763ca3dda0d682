"""Reading the agents' history."""
