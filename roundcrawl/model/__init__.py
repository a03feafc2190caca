"""The records and reasons that the other packages share. They do no I/O.

The columns that store them are declared in `store/schema/`.
"""
