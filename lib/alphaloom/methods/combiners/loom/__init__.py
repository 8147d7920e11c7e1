"""Loom: a search adds to a zoo of formulas, and a network and a ridge regression combine them."""
