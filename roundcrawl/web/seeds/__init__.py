"""Seeds as people type them, and lists of them as people and spreadsheets save them."""
