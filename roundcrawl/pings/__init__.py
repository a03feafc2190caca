"""The IndexNow receiver: its HTTP server, its limits, and the answer that a submission gets.

It only posts to the inbox. Key files are read by the crawl, in `fetch`.
"""
