"""How well search finds the right files. See docs/search.md."""
