"""What past runs did to DNS, and putting that back."""
