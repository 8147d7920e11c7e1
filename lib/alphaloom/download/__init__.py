"""Bars and index membership from public services, into a folder that `ingest` reads."""
