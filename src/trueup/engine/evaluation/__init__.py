"""Evaluating the configuration, as planning and applying both do."""
