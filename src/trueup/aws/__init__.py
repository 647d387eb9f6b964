"""Credentials, the S3 backend, EC2's effects, and native Route 53."""
