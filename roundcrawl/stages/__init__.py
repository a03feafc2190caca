"""The stages of a round, and what decides which runs next."""
