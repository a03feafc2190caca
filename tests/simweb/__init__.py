"""A simulated web, on loopback, that judges a crawler by the requests that really arrived.

`python -m tests.simweb WEB` crawls one of the webs, prints each case that fails, and then the speed.
"""
