"""Plans, values, errors and progress, as text and as JSON."""
