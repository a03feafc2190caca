"""No error repeats a password."""

import pytest

from roundcrawl.errors import InputError, without_user_info
from roundcrawl.settings.loading import settings_from


@pytest.mark.parametrize(
    "given",
    [
        "proxy=http://ada:hunter2/x@proxy.test:3128",
        "proxy=http://ada:[hunter2]@proxy.test",
        "proxy=http://ada:hunter2",
        "proxy:http://ada:hunter2=@proxy.test",
        "alert_webhook=http://ada:hunter2#@hooks.test",
        "delta_table=gs://ada:hunter2@bucket",
        "site=[{host='a.test', login={url='ftp://ada:hunter2@a.test', fields_from_env={a='B'}}}]",
    ],
)
def test_a_bad_url_is_refused_without_its_password(given):
    with pytest.raises(InputError) as error:
        settings_from({}, [given])
    assert "hunter2" not in str(error.value)


def test_other_urls_are_shown_whole():
    text = "https://a.test/@ada and http://a.test:8080/@ada and http://[::1]:80/@ada, or write to ada@a.test"
    assert without_user_info(text) == text
