"""From a configuration and a state to a plan."""
