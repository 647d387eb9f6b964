"""One handler for each native type. To add a type, write its module and give it a row in `table`."""
