"""Reading a store: the views, `explain`, `status`, the feed, the report and the exports.

Each file at the top of `sql/` is a view. A column is added there, and described in `columns.py`.
"""
