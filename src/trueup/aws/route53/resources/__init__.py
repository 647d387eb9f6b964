"""What the handlers, the review and the writers share about one object: schemas, values and rules."""
