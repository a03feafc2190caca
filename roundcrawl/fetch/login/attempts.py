"""Decides from the record of the form's host when a password may be sent again after a failed sign-in. No I/O.

A site locks an account after a few wrong passwords. So one that it refuses is sent once, or twice if it has worked
before, since a stale token or a fault of the site can look like a refusal. After any other failure it is tried again at
once, and then ever more rarely. `fingerprint` identifies a login's values, so new values start afresh.
"""

from roundcrawl.fetch.sending.sender import Refusal
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import DAY, HOUR, Host


def reason_to_wait(record: Host, fingerprint: str, now: float, asked_at: float = 0) -> Refusal | None:
    """Return why the password may not be sent now, or None. `asked_at` is when an operator asked for the page."""
    failed_at, wait = record.login_refused_at or 0, record.login_wait_seconds
    was_clock_ahead = failed_at > now + HOUR
    if record.refused_login != fingerprint or asked_at > (0 if was_clock_ahead else failed_at):
        return None
    problem = record.login_problem or "the login was refused earlier"
    if wait is None:
        detail = f"{problem}. It is not tried again until it changes, or `recrawl` asks for the host"
        return Refusal(Reason.LOGIN, detail, retry_at=now + DAY)
    if not wait or was_clock_ahead or now >= failed_at + wait:
        return None
    detail = f"{problem}. It is tried again after {wait / HOUR:.0f} h, or when `recrawl` asks for the host"
    return Refusal(Reason.LOGIN, detail, retry_at=failed_at + wait)


def after_refusal(record: Host, fingerprint: str, now: float, problem: str) -> Host:
    wait = HOUR if record.working_login == fingerprint else None
    return _failed(record, fingerprint, now, problem, wait).replace(working_login=None)


def after_transient_failure(record: Host, fingerprint: str, now: float, problem: str) -> Host:
    wait = min(max(2 * (record.login_wait_seconds or 0), HOUR), DAY) if record.refused_login == fingerprint else 0
    return _failed(record, fingerprint, now, problem, wait)


def after_success(record: Host, fingerprint: str) -> Host:
    """Record a working login. The failure of another login with the same form stays on record."""
    if record.refused_login == fingerprint:
        record = _failed(record, None, None, None, None)
    return record.replace(working_login=fingerprint)


def _failed(record: Host, login: str | None, at: float | None, problem: str | None, wait: float | None) -> Host:
    return record.replace(refused_login=login, login_refused_at=at, login_problem=problem, login_wait_seconds=wait)
