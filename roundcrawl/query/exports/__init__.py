"""The corpus in other formats, a module for each. `writing.py` chooses among them."""
