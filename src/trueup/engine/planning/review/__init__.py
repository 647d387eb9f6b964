"""What is asked of a plan as a whole, once each instance has been planned."""
