"""The visit to a URL that is only checked. The URL stays excluded, and all that is kept is whether it answered."""

from roundcrawl.fetch.gate import REDIRECTS, location
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.outlinks import redirect_link
from roundcrawl.fetch.sending.sender import Refusal
from roundcrawl.fetch.visit.judging import failure_reason
from roundcrawl.fetch.visit.outcome import VisitOutcome
from roundcrawl.model.reasons import CHECKED, Reason
from roundcrawl.model.records import Purpose, Url
from roundcrawl.net.exchange import Response
from roundcrawl.policy.pace import PARKED_SECONDS


def awaits_check(url: Url) -> bool:
    """Whether a URL that is due is to be checked, or has a check that is to be tried again."""
    return url.reason in CHECKED and not url.content_hash and (url.check_result is None or url.attempts > 0)


def asks_to_wait(answer: Response) -> bool:
    return answer.status == 429 or (answer.status == 503 and answer.header("retry-after") is not None)


def judge_check(host: HostState, url: Url, answer: Response | Refusal, now: float) -> VisitOutcome:
    """Return the outcome of a check, and slow down if the host refuses us."""
    done = url.replace(next_due_at=None, hint=None, attempts=0, check_status=None, check_target=None)
    if isinstance(answer, Refusal):
        done = done.replace(check_result=answer.reason)
        if answer.retry_at and answer.retry_at < now + PARKED_SECONDS / 2:  # its origin has quick tries left
            return VisitOutcome(url, done.replace(next_due_at=answer.retry_at, attempts=1), is_retried=True)
        return VisitOutcome(url, done)
    done = done.replace(check_result=_result_of(url, answer), check_status=answer.status)
    host.slow_down_if_refused(answer.status, now, is_bot_check=done.check_result == Reason.BOT_CHECK)
    target = location(url.url, answer)
    links = redirect_link(url.replace(purpose=Purpose.CHECK), target, now) if target else ()
    return VisitOutcome(url, done.replace(check_target=target), links=links)


def _result_of(url: Url, answer: Response) -> str:
    if location(url.url, answer):
        return "cookie_redirect" if answer.header("set-cookie") else Reason.REDIRECT
    if answer.status in REDIRECTS and answer.header("location") is None:
        return Reason.BAD_RESPONSE
    if answer.status and answer.status < 400:
        return "ok"
    return Reason.WAITING if asks_to_wait(answer) else failure_reason(answer)
