"""Reading a store: the views, `explain`, `status`, the feed, the report and the exports.

A column of a view is added in `sql/` and described in `columns.py`.
"""
