"""Reads from a snapshot what operations need. These modules are heavy: operations import them when they run."""
