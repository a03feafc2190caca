"""The extractor `blocks`: a page is cut into blocks, a model scores them, its structure mends the scores.

reading.py takes a page through these steps: cutting/ makes its outline, choosing/ gives each block a verdict, and
writing/ turns the blocks that are left into text and Markdown.
"""
