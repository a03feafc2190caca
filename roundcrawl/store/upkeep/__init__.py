"""Work on the files themselves: merging, rewriting, deleting and verifying them."""
