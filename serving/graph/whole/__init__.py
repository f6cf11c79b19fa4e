"""Algorithms over the whole graph."""
