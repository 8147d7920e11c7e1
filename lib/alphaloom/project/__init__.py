"""A project folder: where its files lie, what each was made from, and how a new one is made."""
