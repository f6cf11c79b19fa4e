"""From the bytes of a document to its pages and its description."""
