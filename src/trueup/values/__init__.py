"""Types and values, and their JSON and msgpack forms."""
