"""Rooms: messages between one user's agents, across repositories and clients."""
