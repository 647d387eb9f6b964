"""A folder of configuration: its variables, backend, workspace, providers and saved plans."""
