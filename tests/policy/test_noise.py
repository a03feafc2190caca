"""What passes for noise, and its twins, which never do."""

import random

import pytest

from roundcrawl.model.records import DAY, HOUR
from roundcrawl.policy.noise import HostNoise, Version, find_differences

PAGES = range(20)
URLS = [f"https://a.test/{number}" for number in PAGES]
BODY = "\n\n".join(["The keeper counted the otters, and then counted them once more. " * 3] * 4)
NOON = 1_750_000_000 // DAY * DAY + DAY // 2  # on the 15th


def related(rng, count=4):
    return "## Related\n\n" + "\n".join(f"- [Story {n}]({URLS[n]})" for n in rng.sample(PAGES, count))


def count_events(line, seconds=10, place="{body}\n\n{line}", pages=PAGES, at_once=20, is_dated=False):
    """Visit each page four times, of which three are revisits."""
    rng, noise, stored, events = random.Random(1), HostNoise(), {}, 0
    for visit in range(4):
        at = NOON + 17 + visit * seconds
        dates = {n: [NOON - (n + 2) * DAY] * is_dated for n in pages}
        now = {n: Version(place.format(body=BODY, line=line(visit, n, rng)), at, dates[n]) for n in pages}
        for first in range(0, len(pages), at_once) if visit else ():
            differences = {n: find_differences(stored[n], now[n]) for n in pages[first : first + at_once]}
            quiet = noise.learn(differences, URLS)
            changed = {n: now[n] for n in differences if differences[n] and n not in quiet}
            stored, events = stored | changed, events + len(changed)
        stored = stored or now
    return events


@pytest.mark.parametrize(
    ("line", "seconds"),
    [
        (lambda v, n, r: f"Generated at 10:0{v}:17 in 0.{r.randint(100, 999)} seconds.", 10),
        (lambda v, n, r: f"Stand: {15 + v}. Juni 2025, {14 + v}:00 Uhr", DAY + 3600),
        (lambda v, n, r: f"[Ann]({URLS[0]}) · {3 + v} hours ago · {1000 * v + r.randint(1, 99):,} views", 10),
        (lambda v, n, r: f"閲覧 {100 * v + r.randint(1, 80)} · {n + 2 + v}日前", DAY),
        (lambda v, n, r: related(r), 10),
        (lambda v, n, r: related(r, r.randint(0, 3)), 10),
        (lambda v, n, r: f"![An otter](https://a.test/{n}.png?signature={r.random()})", 10),
    ],
)
def test_noise_makes_no_event(line, seconds):
    assert count_events(line, seconds) == 0


@pytest.mark.parametrize(
    "line",
    [
        lambda v, n, r: f"Price: {10 + n + v}",
        lambda v, n, r: f"Price: ${10 + v} · {100 * v + r.randint(1, 99)} sold",
        lambda v, n, r: f"Price: {10 + v} EUR · {100 * v + r.randint(1, 99)} sold",
        lambda v, n, r: f"{10 + v}.99 kr · {100 * v + r.randint(1, 99)} sold",
        lambda v, n, r: f"{100 * v + r.randint(1, 99)} in stock",
        lambda v, n, r: f"{50 - v} seats left",
        lambda v, n, r: f"Posted {3 + v} hours ago · {900 - 100 * v - r.randint(1, 99)} seats left",
        lambda v, n, r: f"{50 + v} seats left as of 10:0{v}:17",
        lambda v, n, r: f"Price 1{v}.50 as of 10:0{v}:17",
        lambda v, n, r: f"Rovers {v}, United {3 * v + r.randint(0, 2)}",
        lambda v, n, r: f"Score 1{v}:1{v}",
        lambda v, n, r: f"Best lap 1:{10 + n + v}:17",
        lambda v, n, r: f"Apply by 2027-01-1{v} 23:59:59",
        lambda v, n, r: f"Bids close at 1{v}:00:00",
        lambda v, n, r: f"Bids close at 17:0{v}",
        lambda v, n, r: f"Ends in 10:0{9 - v}:17",
        lambda v, n, r: f"| Day {3 + v} | {100 * v + r.randint(1, 99)} |",
        lambda v, n, r: f"Generated at 10:0{v}:17.\n\n{('In stock', 'Sold out')[v % 2]}",
        lambda v, n, r: "\n".join(f"- [Story {k}]({URLS[k]}) {k + v}" for k in range(v, v + 4)),
        lambda v, n, r: "\n".join(f"- [Release {v}.{k}](https://a.test/{v}.{k}.zip)" for k in range(4)),
        lambda v, n, r: "\n".join(f"- [Team {k % 4}]({URLS[k % 4]})" for k in range(v, v + 4)),
        lambda v, n, r: f"- [Next session]({URLS[v]})",
        lambda v, n, r: "\n".join(f"- [Speaker {k}]({URLS[k]})" for k in range(3 + v)),
        lambda v, n, r: f"![A chart](https://a.test/{n}-{v}.png)",
    ],
)
def test_a_real_change_on_every_page_at_every_visit_is_always_an_event(line):
    assert count_events(line) == 60


@pytest.mark.parametrize(
    ("line", "seconds"),
    [
        (lambda v, n, r: f"{40 + n + v} seats booked", HOUR),
        (lambda v, n, r: f"{40 + n + v} seats booked", DAY),
        (lambda v, n, r: f"{12 + v * (1 + n % 3)} seats booked · updated {3 + v} hours ago", HOUR),
        (lambda v, n, r: f"{12 + v * (1 + n % 3)} seats booked · {n + 2 + v} days ago", DAY),
        (lambda v, n, r: f"{12 + v} seats · {n + 2 + v} days ago · {100 * v + r.randint(1, 80)} views", DAY),
        (lambda v, n, r: f"{12 + v * n * 9} seats booked · updated {3 + v} hours ago", HOUR),
    ],
)
def test_a_count_that_keeps_time_or_rises_beside_an_age_is_an_event(line, seconds):
    assert count_events(line, seconds, is_dated=True) == 60


def events_by_visit(line, days):
    """Visit each page, which has no date, on each of `days`. Return the events of each revisit, and what is learned."""
    rng, noise, stored, events = random.Random(1), HostNoise(), {}, []
    for visit, day in enumerate(days):
        now = {n: Version(f"{BODY}\n\n{line(visit, day, n, rng)}", NOON + day * DAY) for n in PAGES}
        if stored:
            differences = {n: find_differences(stored[n], now[n]) for n in PAGES}
            quiet = noise.learn(differences, URLS)
            now = {n: now[n] for n in PAGES if differences[n] and n not in quiet}
            events.append(len(now))
        stored |= now
    return events, noise


@pytest.mark.parametrize(
    ("days", "expected"),
    [([0, 3, 4, 5, 6, 7], [20, 0, 0, 0, 0]), ([0, 1.5, 3, 8.2, 9], [20, 20, 0, 0]), ([0, 2, 4, 6], [20, 20, 20])],
)
def test_an_age_with_no_date_is_noise_once_it_has_kept_time_over_a_short_wait_and_a_long_one(days, expected):
    events, noise = events_by_visit(lambda v, day, n, r: f"vor {int(n * 1.3 + 2 + day)} Tagen", days)
    assert events == expected
    assert bool(noise.loud_keys()) == bool(expected[-1])


@pytest.mark.parametrize(
    "line",
    [
        lambda v, day, n, r: f"Price: {10 + n + 3 * v}",
        lambda v, day, n, r: f"{40 + n + v} seats booked",
        lambda v, day, n, r: f"{40 + 2 * day + r.randint(0, 1)} seats booked",
        lambda v, day, n, r: f"{40 + day + v * (n % 4)} seats booked",
        lambda v, day, n, r: f"{40 - day} seats left",
        lambda v, day, n, r: f"Price: {40 + day} EUR",
        lambda v, day, n, r: f"{40 + v} seats booked · {n + 2 + day} days ago",
    ],
)
def test_a_count_that_keeps_time_by_chance_stays_an_event(line):
    assert events_by_visit(line, [0, 3, 4, 10, 13])[0] == [20] * 4


def test_noise_is_learned_over_rounds_from_many_pages_and_only_beside_the_text():
    def age(visit, number, _):
        return f"{number + 2 + visit} days ago"

    assert count_events(age, DAY) == 60
    assert count_events(age, DAY, at_once=1, is_dated=True) == 3
    assert count_events(age, DAY, pages=range(3), is_dated=True) == 9
    assert count_events(age, DAY, place="{body}\n\n{line}\n\n{body}", is_dated=True) == 60
    assert count_events(age, DAY, place="{line}", is_dated=True) == 60
    assert count_events(lambda v, n, r: related(r) if n < 4 else "") == 12
