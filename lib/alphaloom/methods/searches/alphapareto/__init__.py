"""AlphaPareto: a policy writes formulas, sees the pool through a language model, and is paid on four objectives."""
