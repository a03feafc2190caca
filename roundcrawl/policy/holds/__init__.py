"""Whether a host has changed or is broken.

One page's answer is weak evidence. The evidence that a site is broken is that many different pages turn into the same
thing: one text, one redirect target, an empty body, a 404. That needs no word list.

sightings.py says what each page has turned into, changes.py groups those that are the same, and verdicts.py decides.
rewrites.py spares them the pages that plainly have a text of their own.
"""
