"""Nearest neighbours under an elastic distance."""
