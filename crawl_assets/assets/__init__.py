"""The assets: the five stages of a round, the round as a whole, and the documents."""
