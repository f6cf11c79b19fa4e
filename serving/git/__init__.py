"""What git knows: commits, diffs, blame, and files that change together."""
