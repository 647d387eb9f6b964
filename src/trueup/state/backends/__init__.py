"""Where a state and its journal are kept, and how they are locked."""
