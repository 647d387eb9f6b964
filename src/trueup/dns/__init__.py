"""Plain DNS: names, records, zones, changes to them, a resolver and rules. Nothing here does I/O."""
