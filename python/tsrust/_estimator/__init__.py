"""What estimators share: the base classes, targets and model files."""
