"""Text as words, for the models that learn their own vocabulary."""
