"""The operations of the git group."""
