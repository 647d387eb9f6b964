"""Route 53 zones, records and delegation sets, served without a plugin."""
