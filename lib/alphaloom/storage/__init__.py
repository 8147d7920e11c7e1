"""Files on disk: written whole or not at all, hashed, and never put in the place of a user's own."""
