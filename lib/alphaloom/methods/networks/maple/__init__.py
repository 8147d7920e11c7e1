"""MAPLE: one network gives many alphas, each a good ranker of the best stocks and unlike the others."""
