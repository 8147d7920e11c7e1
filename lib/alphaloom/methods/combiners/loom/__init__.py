"""Loom: a search in AlphaPareto's grammar fills a zoo of formulas, and MAPLE's head combines them."""
