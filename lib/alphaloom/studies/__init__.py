"""Grids of methods, universes, folds and seeds, and the tables that compare them."""
