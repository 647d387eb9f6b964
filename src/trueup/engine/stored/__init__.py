"""The configuration evaluated on the stored state alone, with nothing planned."""
