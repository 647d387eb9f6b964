"""The second pass: reading each kind of block in a module."""
