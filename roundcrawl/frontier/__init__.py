"""The known URLs: taking in seeds and controls, choosing a batch, merging the links that it found, and totals."""
