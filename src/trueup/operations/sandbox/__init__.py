"""Sets up a copy of a folder against the embedded AWS, empty or filled from the real account."""
