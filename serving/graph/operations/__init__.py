"""The operations of the group, and how their answers read."""
