"""What the engine asks of a provider, the built-in types, and the plugin host."""
