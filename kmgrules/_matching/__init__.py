"""Text to sentences and words, and compiled patterns that run over them."""
