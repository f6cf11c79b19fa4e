"""Cuts files into the passages that search finds: code along its symbols, prose along its headings."""
