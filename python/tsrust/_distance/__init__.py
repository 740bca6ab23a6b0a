"""Elastic distances between series: pairs, paths and matrices."""
