"""Files that change together."""
