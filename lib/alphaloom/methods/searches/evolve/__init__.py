"""Evolve: formulas are bred, and paid for what they add to a ridge regression on those before them."""
