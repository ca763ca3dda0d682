"""A message, facts and a policy in; scored hits with their reasons out. No disk."""
