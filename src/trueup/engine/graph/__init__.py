"""What depends on what, read from the configuration without evaluating it."""
