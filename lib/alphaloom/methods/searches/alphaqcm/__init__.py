"""AlphaQCM: Q-learning that explores where the return is uncertain, which it tells from the return's quantiles."""
