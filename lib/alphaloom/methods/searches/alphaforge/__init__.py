"""AlphaForge: a generator learns to write formulas that a predictor rates well, and a zoo of them is weighed daily."""
