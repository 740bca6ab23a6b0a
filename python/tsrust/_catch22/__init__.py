"""The catch22 features, as a function and as a transformer."""
