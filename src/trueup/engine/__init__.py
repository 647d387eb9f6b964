"""Plans, applies and settles. Knows nothing of DNS or AWS."""
