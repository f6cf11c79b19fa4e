"""From a git diff to the symbols that it changes."""
