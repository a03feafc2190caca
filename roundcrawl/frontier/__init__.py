"""The known URLs: taking in seeds and controls, choosing a batch, and merging the links that it found."""
