"""Questions on Python 3.11's manual, each with the pages that answer it. They are model-labelled.

They were written before any search was run, and are not to be changed to suit its results.
"""

QUESTIONS = {
    "How do I read rows from a CSV file?": ["library/csv"],
    "parse command line arguments": ["library/argparse", "howto/argparse"],
    "How can I run an external program and capture its output?": ["library/subprocess"],
    "convert a dictionary to a JSON string": ["library/json"],
    "create a virtual environment": ["library/venv", "tutorial/venv"],
    "Why is 0.1 + 0.2 not exactly 0.3?": ["tutorial/floatingpoint", "faq/design"],
    "cache the results of a function": ["library/functools"],
    "how to make a temporary directory that is removed afterwards": ["library/tempfile"],
    "What does os.path.join do with an absolute path?": ["library/os.path"],
    "copy a whole directory tree": ["library/shutil"],
    "count how often each item occurs in a list": ["library/collections"],
    "send an email through an SMTP server": ["library/smtplib", "library/email.examples"],
    "generate a secure random token for a password reset": ["library/secrets"],
    "compute the SHA-256 hash of a file": ["library/hashlib"],
    "rotate log files when they get too big": ["library/logging.handlers", "howto/logging-cookbook"],
    "How do I sort a list of objects by an attribute?": ["howto/sorting"],
    "non-greedy matching in regular expressions": ["library/re", "howto/regex"],
    "run several coroutines concurrently and wait for all of them": ["library/asyncio-task"],
    "replace an object with a mock during a test": ["library/unittest.mock", "library/unittest.mock-examples"],
    "measure how long a small piece of code takes": ["library/timeit"],
    "format a date as a string": ["library/datetime"],
    "use placeholders in SQL queries to avoid injection": ["library/sqlite3"],
    "extract all files from a zip archive": ["library/zipfile"],
    "What is the difference between a shallow and a deep copy?": ["library/copy"],
    "define my own exception class": ["tutorial/errors"],
    "priority queue with a heap": ["library/heapq"],
    "split a URL into its components": ["library/urllib.parse"],
    "set a breakpoint and step through code": ["library/pdb"],
    "all permutations and combinations of a sequence": ["library/itertools"],
    "call a function in a shared C library without writing an extension": ["library/ctypes"],
}
