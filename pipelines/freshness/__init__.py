"""Keeping an index current: the watcher, and the process that writes for a server."""
