"""The rules in force: reading and comparing them."""
