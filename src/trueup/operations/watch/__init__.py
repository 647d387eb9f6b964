"""Keeping address records on what they point at."""
