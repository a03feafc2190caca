"""Scores the blocks with the model, and mends the scores by the page's structure."""
