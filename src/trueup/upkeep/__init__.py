"""Adopt, watch and audit: keeping DNS true between applies."""
