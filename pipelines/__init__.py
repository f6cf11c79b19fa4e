"""Declares the DAG, plans what changed, runs it, and alone writes the index."""
