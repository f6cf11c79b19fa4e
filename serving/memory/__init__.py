"""Memories, topics and proposals."""
