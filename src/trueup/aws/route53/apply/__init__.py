"""Writing to Route 53, and finding out what an interrupted run wrote."""
