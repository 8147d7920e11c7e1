"""A project folder: making one, and reading and writing its files."""
