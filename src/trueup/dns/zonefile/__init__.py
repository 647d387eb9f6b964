"""BIND zone files, to and from record sets. dnspython does the parsing."""
