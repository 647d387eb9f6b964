"""Rules for records that Route 53 accepts, but that do not do what they were meant to."""
