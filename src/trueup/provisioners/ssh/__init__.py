"""The SSH client. Its library is slow to load, so this is imported only when a provisioner connects."""
