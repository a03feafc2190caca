"""Which pages are copies of each other, and which of them is kept."""
