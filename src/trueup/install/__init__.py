"""Fetching providers and modules, and the lock file."""
