"""The documents: their versions, which are copies, and the events that they put in the feed."""
