"""Files and commits: the tables, the manifests that make them visible, the inbox and the leases.

Tables and their columns are declared in `schema/`. `snapshot.py` says how a table is read as of a commit or a stage,
and `sql.py` how a query is written.
"""
