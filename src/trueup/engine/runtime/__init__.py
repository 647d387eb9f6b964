"""What one run is made of: its scheduler, its providers and its events."""
