"""What a page says about itself: the things that it describes, its headline, authors, dates and tags."""
