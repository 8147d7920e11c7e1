"""What the searches share: the pool of formulas, the budget, and the talk with a language model."""
