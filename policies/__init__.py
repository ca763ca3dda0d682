"""The built-in policy, as TOML data."""
