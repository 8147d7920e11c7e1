"""Methods that mine a few readable formulas."""
