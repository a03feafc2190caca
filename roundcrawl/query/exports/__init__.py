"""The corpus in other formats.

To add one, name it in FORMATS and give it a module of that name, with `export(store, destination, where)`.
`jsonl.py` is the shortest example.
"""

FORMATS = ("warc", "jsonl", "parquet", "delta")
