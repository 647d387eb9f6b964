"""Calls to Route 53, and what has been read through them."""
