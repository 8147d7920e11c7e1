"""The compiled loops behind the built-in operators. `Operator.compute` checks their arguments; they don't."""
