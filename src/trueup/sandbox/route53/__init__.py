"""A Route 53 that is as strict as AWS documents its own to be."""
