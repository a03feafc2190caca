"""Seeded inputs that reach deep into a parser: its own vocabulary, shuffled and mixed with noise."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=300, suppress_health_check=HealthCheck)


def texts_of(*pieces):
    noise = st.text(st.characters(exclude_categories=()), max_size=2)
    return st.lists(st.one_of(*[st.sampled_from(pieces)] * 2, noise), max_size=16).map("".join)


def bytes_of(*pieces):
    return st.lists(st.sampled_from(pieces) | st.binary(max_size=3), max_size=30).map(b"".join)
