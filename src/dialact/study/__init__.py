"""Studies of a method: cross-validation, baselines, agreement and counts."""
