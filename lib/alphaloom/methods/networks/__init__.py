"""Methods that train a network on windows of bars."""
