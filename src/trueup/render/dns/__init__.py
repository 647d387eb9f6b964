"""What a change does to DNS, by zone and name: as text, and as Markdown."""
