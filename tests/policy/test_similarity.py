import hashlib
import random

import numpy as np
import pytest
from xxhash import xxh32_intdigest

from roundcrawl.policy.copies.similarity import (
    _FACTORS,
    _OFFSETS,
    BANDS,
    MIN_WORDS,
    NEAR_COPY,
    band_keys,
    signature,
    similarity,
    word_count,
    words,
)
from tests.extract.samples import prose


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        (" The\tFerry\n", "the ferry"),
        ("Ça\xa0VA\u2003\u201cOui\u201d", "ça va \u201coui\u201d"),
        ("A大桥b", "a 大 桥 b"),
    ],
)
def test_words_are_lowered_split_and_counted(text, expected):
    assert words(text) == expected.encode().split()
    assert word_count(text) == len(expected.split())


def shared_bands(a, b):
    first, second = band_keys([a, b])
    return int((first == second).sum())


def test_stored_signatures_and_keys_never_change():
    known = signature(" ".join(f"word{n}" for n in range(100)))
    assert hashlib.sha256(known).hexdigest()[:16] == "de1395c613b73a32"
    assert band_keys([known])[0, 0] == 13120661287295807624


def test_one_word_in_a_hundred_leaves_a_near_copy():
    for seed in range(50):
        words = prose(seed, 500).split()
        changed = ["other" if n % 100 == 50 else word for n, word in enumerate(words)]
        a, b = signature(" ".join(words)), signature(" ".join(changed))
        assert similarity(a, b) >= NEAR_COPY
        assert shared_bands(a, b)


@pytest.mark.parametrize(
    "line",
    ["Updated at 09:15", "2025-03-01", "Stand: 1.3.2025", "Monday, 3 March 2025", "March 1st, 2025", "2025年3月1日"],
)
def test_a_date_line_does_not_count(line):
    assert signature(f"{line}\n{prose(0, 40)}\n{line}") == signature(prose(0, 40))


def test_dates_count_where_they_are_the_content():
    early, late = ("\n".join(f"{hour}:{minute} to the harbour" for hour in range(6, 22)) for minute in (10, 40))
    assert similarity(signature(f"{prose(0, 40)}\n{early}"), signature(f"{prose(0, 40)}\n{late}")) < 0.5
    assert signature(f"{prose(0, 40)}\nAt 09:15 {prose(1, 40)}") != signature(prose(0, 40))
    assert signature(f"Budget 2025\n{prose(0, 40)}") != signature(f"Budget 2026\n{prose(0, 40)}")


def test_texts_that_share_half_are_no_copies():
    for seed in range(20):
        a, b = (signature(prose(seed) + " " + prose(f"{seed}{rest}")) for rest in "ab")
        assert 0.2 < similarity(a, b) < 0.5


def test_every_part_of_a_long_text_counts():
    start = prose(0, 5000)
    assert similarity(signature(start), signature(f"{start} {prose(1, 5000)}")) < 0.65


def test_scripts_without_spaces():
    rng = random.Random(0)
    text, other = ("".join(chr(rng.randrange(0x4E00, 0x5000)) for _ in range(400)) for _ in range(2))
    assert similarity(signature(text), signature(text[:200] + "水" + text[200:])) >= NEAR_COPY
    assert similarity(signature(text), signature(other)) < 0.1


def test_case_and_spacing_do_not_count():
    assert signature(prose(0)) == signature(prose(0).upper().replace(" ", "\u00a0\n"))


def test_too_little_text_has_no_signature():
    assert signature(prose(0, MIN_WORDS - 1)) is None
    assert len(signature(prose(0, MIN_WORDS))) == 256


def test_keys_differ_between_bands_and_between_texts():
    keys = band_keys([bytes(256), *(signature(prose(seed)) for seed in range(20))])
    assert (keys.shape, keys.dtype) == ((21, BANDS), np.uint64)
    assert len(np.unique(keys)) == keys.size
    assert band_keys([]).shape == (0, BANDS)


@pytest.mark.parametrize("length", [MIN_WORDS, 500, 2049, 5000])
def test_a_signature_is_the_low_bits_of_datasketchs_minhash(length):
    from datasketch import MinHash  # here, or each process that collects the tests would load SciPy

    tokens = ["".join(random.Random(n).choices("abcdeé", k=4)) for n in range(length)]
    theirs = MinHash(128, hashfunc=xxh32_intdigest, permutations=(_FACTORS, _OFFSETS), scheme="affine32")
    theirs.update_batch([" ".join(tokens[at : at + 3]).encode() for at in range(length - 2)])
    assert signature(" ".join(tokens)) == theirs.hashvalues.astype("<u2").tobytes()
