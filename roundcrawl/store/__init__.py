"""Files and commits: the tables, the manifests that make them visible, the inbox and the leases.

A stored column is added in `schema.py`.
"""
