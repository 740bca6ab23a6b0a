"""Continuous recordings, whose label changes with time."""
