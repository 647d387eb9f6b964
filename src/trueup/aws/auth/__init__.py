"""Which account is used, and how requests reach it."""
