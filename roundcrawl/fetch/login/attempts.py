"""When a password may be sent again after a sign-in that failed, by the record of the form's host. No I/O.

A site locks an account after a few wrong passwords. So one that it refuses is sent once, or twice if it has worked
before, since a stale token or a fault of the site can look like a refusal. A failure that says nothing of the password
is tried again at once, and then ever more rarely. `mark` stands for a login's values: other values start afresh.
"""

from roundcrawl.fetch.sending.sender import Refusal
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import DAY, HOUR, Host


def reason_to_wait(record: Host, mark: str, now: float, asked_at: float = 0) -> Refusal | None:
    """Why the password may not be sent now. `asked_at` is when an operator asked for the page."""
    failed_at, wait = record.login_refused_at or 0, record.login_wait_seconds
    was_clock_ahead = failed_at > now + HOUR
    if record.refused_login != mark or asked_at > (0 if was_clock_ahead else failed_at):
        return None
    problem = record.login_problem or "the login was refused earlier"
    if wait is None:
        detail = f"{problem}. It is not tried again until it changes, or `recrawl` asks for the host"
        return Refusal(Reason.LOGIN, detail, retry_at=now + DAY)
    if not wait or was_clock_ahead or now >= failed_at + wait:
        return None
    detail = f"{problem}. It is tried again after {wait / HOUR:.0f} h, or when `recrawl` asks for the host"
    return Refusal(Reason.LOGIN, detail, retry_at=failed_at + wait)


def after_refusal(record: Host, mark: str, now: float, problem: str) -> Host:
    wait = HOUR if record.working_login == mark else None
    return _failed(record, mark, now, problem, wait).replace(working_login=None)


def after_passing_failure(record: Host, mark: str, now: float, problem: str) -> Host:
    wait = min(max(2 * (record.login_wait_seconds or 0), HOUR), DAY) if record.refused_login == mark else 0
    return _failed(record, mark, now, problem, wait)


def after_success(record: Host, mark: str) -> Host:
    """The failure of another login with the same form stays on record."""
    if record.refused_login == mark:
        record = _failed(record, None, None, None, None)
    return record.replace(working_login=mark)


def _failed(record: Host, mark: str | None, at: float | None, problem: str | None, wait: float | None) -> Host:
    return record.replace(refused_login=mark, login_refused_at=at, login_problem=problem, login_wait_seconds=wait)
