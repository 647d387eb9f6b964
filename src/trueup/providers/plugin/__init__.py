"""Hosts Terraform's provider binaries, over plugin protocols 5 and 6."""
