"""What the combiners share: the matrix of their formulas' values, and the model that they save."""
