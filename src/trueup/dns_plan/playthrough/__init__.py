"""Plays a plan of Terraform's through, one request at a time, in the orders that Terraform allows."""
