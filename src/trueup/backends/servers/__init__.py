"""State on a web server: the `http` backend, and `cloud` and `remote`."""
