"""Looking for broken delegations and dangling records."""
