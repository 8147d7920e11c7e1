"""What the methods share that combine hundreds of formulas: a table of their values, and a saved model."""
