"""The first pass over a configuration: its files, its tree of modules, and their providers."""
