"""The records and reasons that the other packages share. They hold data, and decide nothing.

The columns that store them are declared in `store/schema/`.
"""
