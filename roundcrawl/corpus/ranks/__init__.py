"""PageRank over the links of the documents."""
