"""From patch notes to rules."""
