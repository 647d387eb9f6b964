"""The expression evaluator and Terraform's functions."""
