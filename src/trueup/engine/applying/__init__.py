"""From a plan to a new state."""
