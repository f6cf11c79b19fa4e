"""The memory, topic and governance groups."""
