"""Decides when a batch ends. rules.py has the rules, and links.py tells them of links that wait for a new round."""
