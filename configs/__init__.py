"""Pipeline declarations, shipped with the package."""
