"""Judges a configuration, or a plan that Terraform made. It writes nothing, and opens no backend."""
