"""SQL over a snapshot, through DuckDB."""
