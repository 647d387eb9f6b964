"""HCL's native and JSON syntaxes. Knows nothing of Terraform."""
