"""Plans, states and progress as text for people."""
