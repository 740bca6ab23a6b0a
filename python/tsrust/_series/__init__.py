"""The collection of series, and the one door for input."""
