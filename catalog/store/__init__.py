"""The durable store: what users wrote, which no scan can rebuild and no cache command touches."""
