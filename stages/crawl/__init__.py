"""Fetch pages of one site, within limits, from public addresses only."""
