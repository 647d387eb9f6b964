"""Tests Route 53 itself against what trueup and its sandbox assume, in a zone of its own."""
