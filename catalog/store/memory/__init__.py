"""Memories, their links, topics and proposals. Each function works inside a transaction of its caller."""
