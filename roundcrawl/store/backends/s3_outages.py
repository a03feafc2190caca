"""Waits out an outage of S3. boto3's own attempts are over within a second."""

import logging
import random
import time
from collections.abc import Callable
from typing import TypeVar

from botocore import exceptions as boto_errors

from roundcrawl.errors import StoreError

ResultT = TypeVar("ResultT")
_LONGEST_PAUSE_SECONDS = 2
_NO_ANSWER = (boto_errors.ConnectionError, boto_errors.HTTPClientError, boto_errors.IncompleteReadError)
_log = logging.getLogger(__name__)


class Outages:
    """Retries requests during an outage.

    If the service has never answered it does not, so that a wrong endpoint is reported at once.
    """

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._has_answered = self._is_down = False

    def retry(self, request: Callable[[], ResultT]) -> ResultT:
        """Send `request`, which has to be safe to repeat, until it succeeds or the outage has lasted too long."""
        started = time.monotonic()
        while True:
            try:
                result = request()
            except StoreError as error:
                waited = time.monotonic() - started
                if not self._has_answered or waited >= self.seconds or not _is_temporary(error.__cause__):
                    raise
                if not self._is_down:
                    self._is_down = True
                    _log.warning("%s. Trying again for up to %g seconds.", error, self.seconds)
                time.sleep(random.uniform(0.5, 1) * min(waited, _LONGEST_PAUSE_SECONDS))
            else:
                self._has_answered, self._is_down = True, False
                return result


def _is_temporary(error: BaseException | None) -> bool:
    if isinstance(error, boto_errors.ClientError):
        status = error.response["ResponseMetadata"]["HTTPStatusCode"]
        return status in (408, 409, 429, 500, 502, 503, 504) or error.response["Error"].get("Code") == "RequestTimeout"
    return isinstance(error, _NO_ANSWER)
