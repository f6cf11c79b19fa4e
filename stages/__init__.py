"""Steps from Arrow batches to Arrow batches. No stage sees an executor or writes the catalog."""
