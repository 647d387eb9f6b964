"""`trueup trace`: where a name leads, and what leads to it."""
