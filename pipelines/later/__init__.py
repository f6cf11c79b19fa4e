"""Making the parts of an index that follow the code map."""
