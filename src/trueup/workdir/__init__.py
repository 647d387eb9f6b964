"""A working directory: its backend, its providers, and a run in it. It needs no terminal."""
