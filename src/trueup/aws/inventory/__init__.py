"""Which object of an account an address or a host name stands for."""
