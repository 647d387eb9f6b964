"""Names, values and record sets as Route 53 holds them. No I/O."""
