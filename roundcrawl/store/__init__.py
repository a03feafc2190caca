"""Files and commits: the tables, the manifests that make them visible, the inbox and the leases.

A stored column is added in `schema/`, with the format that brings it as `since`. A new table is added there too,
and in `rounds.py` under the stage that writes it. `sql.py` says how a query is written.
"""
