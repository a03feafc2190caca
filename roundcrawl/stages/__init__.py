"""One short module for each asset of a round, and nothing else.

A stage calls the packages below it, and publishes the files that they wrote.
"""
