"""What Route 53 adds to a zone file: records in comments, and the rules of what it can hold."""
