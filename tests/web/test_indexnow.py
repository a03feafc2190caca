import json

import pytest

from roundcrawl.web.indexnow import Ping, PingError, contains_key, read_get, read_post

KEY = "abcd-1234"
IN_SHOP = "https://a.org/shop/key.txt"


def post(**fields):
    return read_post(json.dumps({"host": "A.org", "key": KEY, "urlList": ["https://a.org/"]} | fields).encode())


def test_get():
    assert read_get({"url": "http://A.org:81/x#y", "key": KEY}) == [
        Ping("a.org", KEY, f"http://a.org:81/{KEY}.txt", ["http://a.org:81/x"])
    ]


def test_each_origin_has_to_show_the_key():
    assert post(keyLocation=IN_SHOP, urlList=["https://a.org/shop/1", "http://a.org:81/shop/2"] * 2) == [
        Ping("a.org", KEY, IN_SHOP, ["https://a.org/shop/1"]),
        Ping("a.org", KEY, "http://a.org:81/shop/key.txt", ["http://a.org:81/shop/2"]),
    ]


def test_the_most_urls_allowed():
    urls = [f"https://a.org/{n}" for n in range(10_000)]
    assert post(urlList=urls, keyLocation=None)[0].urls == urls


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"host": None}, 400, "host"),
        ({"key": 12345678}, 400, "key"),
        ({"keyLocation": 1}, 400, "keyLocation"),
        ({"urlList": []}, 400, "urlList"),
        ({"urlList": [1]}, 400, "urlList"),
        ({"urlList": ["ftp://a.org/"]}, 400, "ftp"),
        ({"urlList": ["https://a.org/"] * 10_001}, 400, "10,000"),
        ({"key": "short"}, 422, "key"),
        ({"key": "../../secret"}, 422, "key"),
        ({"urlList": ["https://www.a.org/"]}, 422, "belong"),
        ({"keyLocation": "https://b.org/key.txt"}, 422, "keyLocation"),
        ({"keyLocation": "https://a.org/uploads%2Fkey.txt"}, 422, "keyLocation"),
        ({"keyLocation": IN_SHOP, "urlList": ["https://a.org/shopping"]}, 422, "outside"),
        ({"keyLocation": IN_SHOP, "urlList": ["https://a.org/shop/../x"]}, 422, "outside"),
        ({"keyLocation": IN_SHOP, "urlList": ["https://a.org/shop/..%2Fx"]}, 422, "outside"),
    ],
)
def test_refusals(fields, status, cause):
    with pytest.raises(PingError, match=cause) as refusal:
        post(**fields)
    assert refusal.value.status == status


@pytest.mark.parametrize("body", [b"", b"\xff", b"[]", b"[" * 5000], ids=len)
def test_bodies_that_are_no_json_object(body):
    with pytest.raises(PingError, match="JSON") as refusal:
        read_post(body)
    assert refusal.value.status == 400


@pytest.mark.parametrize(
    ("body", "held"),
    [
        (f"{KEY}\r\n".encode("utf-8-sig"), True),
        (KEY.encode("utf-16"), True),
        (f"/{KEY}.txt was not found".encode(), False),
        (b"", False),
    ],
)
def test_key_file(body, held):
    assert contains_key(body, KEY) is held
