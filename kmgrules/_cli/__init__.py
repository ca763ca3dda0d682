"""Commands, which only parse arguments and print."""
