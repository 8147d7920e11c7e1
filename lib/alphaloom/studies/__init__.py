"""Many fits at once: tuning, and grids of methods, universes, folds and seeds."""
