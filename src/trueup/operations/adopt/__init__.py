"""Writing the configuration for a live zone, or for a zone file."""
