"""The native types, one object at a time: schemas, validation, refresh and plan."""
