"""The declared operations: their arguments, and the wording of their answers."""
