"""Finding things by what they are about: `search` and `context`."""
