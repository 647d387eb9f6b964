"""Plans, states and configurations in Terraform's JSON output format."""
