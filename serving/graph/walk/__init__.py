"""Walks from a few symbols, a level at a time on the key indexes."""
