"""From a suggestion to a saved rule."""
