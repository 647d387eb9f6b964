"""Fetching modules."""
