"""Choosing, fetching, verifying and locking providers."""
