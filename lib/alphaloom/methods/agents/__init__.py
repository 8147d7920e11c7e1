"""What the methods share that ask a language model for formulas."""
