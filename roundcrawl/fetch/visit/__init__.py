"""A visit to one URL. It passes once through choosing, asking, extracting, judging and saving: see `steps.py`."""
