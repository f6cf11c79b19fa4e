"""The docs group: finding and reading documents."""
