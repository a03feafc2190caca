"""Decides whether a host has really changed or is broken, and so whether its new answers replace its documents.

One page's answer is weak evidence. The evidence that a site is broken is that many different pages turn into the same
thing: one text, one redirect target, an empty body, a 404. That needs no word list.

sightings.py describes what each page has turned into, changes.py groups the pages that turned into the same thing, and
verdicts.py decides on each group, from evidence.py. rewrites.py is a shortcut for hosts that are clearly healthy.
"""
