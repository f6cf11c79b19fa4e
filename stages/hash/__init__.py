"""From a file on disk to its content id and its text."""
