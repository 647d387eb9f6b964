"""From the changes of a plan to what they do to DNS, across all provider configurations."""
