"""Writing the configuration for a live zone."""
