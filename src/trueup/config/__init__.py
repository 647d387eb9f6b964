"""Modules, variables and blocks; addresses; schemas and decoding against them."""
