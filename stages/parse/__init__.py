"""Source text to facts that depend on nothing but that text."""
