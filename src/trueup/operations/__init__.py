"""What each command does: it takes a folder and options, needs no terminal, and gives a result."""
