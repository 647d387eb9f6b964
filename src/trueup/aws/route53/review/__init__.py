"""Judging all planned changes together, against the live zones."""
