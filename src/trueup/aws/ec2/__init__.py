"""What the AWS provider does not know about instances and their addresses."""
