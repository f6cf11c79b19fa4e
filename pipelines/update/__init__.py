"""One update of an index: plan what changed, run the stages on it, publish."""
