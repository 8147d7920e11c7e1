"""Trying other settings for one method, on validation alone."""
