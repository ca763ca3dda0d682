"""Tools for policy authors: run the examples, score a corpus, compare two policies."""
