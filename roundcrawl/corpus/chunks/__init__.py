"""Documents in parts for a search index: `cutting.py` cuts one, and `saving.py` does so for a round."""
