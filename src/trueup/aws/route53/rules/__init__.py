"""The rules of DNS: pure checks, and the registry that gives each an id and a grade."""
