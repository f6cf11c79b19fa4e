"""Tables on disk: schemas, segments, snapshots and settings. Imports no other layer."""
