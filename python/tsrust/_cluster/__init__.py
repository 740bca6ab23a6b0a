"""Models that stand for groups of series by their averages."""
