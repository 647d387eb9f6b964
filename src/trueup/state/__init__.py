"""Terraform's state, the journal beside it, and where both are kept."""
