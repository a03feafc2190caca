"""`import`: takes the responses in WARC and WACZ files as if they had been fetched at their dates."""
