"""The records and reasons that the other packages share. They hold data, and decide nothing."""
