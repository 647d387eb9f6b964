"""A plan as data, and as a file."""
