import pytest
import webencodings
from hypothesis import given, settings
from hypothesis import strategies as st

from roundcrawl.web.html import Document, decode_text

LABELS = sorted(set(webencodings.LABELS.values()))


@pytest.mark.parametrize(
    ("content_type", "body", "encoding"),
    [
        ("text/html; charset=koi8-r", b"\xef\xbb\xbf<meta charset=gbk>", "utf-8"),
        ("text/html; charset=utf-8", "\ufeff<p>".encode("utf-16-be"), "utf-16be"),
        ('text/html; Charset="KOI8-R"', b"<meta charset=gbk>", "koi8-r"),
        ("text/html; charset=none", b"<META CHARSET='latin2'>", "iso-8859-2"),
        (None, b'<meta content="text/html; charset=sjis" http-equiv=Content-Type>', "shift_jis"),
        (None, b'<meta name=about content="charset=sjis">', "windows-1252"),
        (None, b"<!-- <meta charset=gbk> --><meta charset=nonsense><meta/charset=big5>", "big5"),
        (None, b'<link title="<meta charset=gbk>"><meta charset=big5 charset=gbk>', "big5"),
        (None, b"<script>" + b"'<meta charset=gbk>';" * 200 + b"</script><meta charset=big5>", "big5"),
        (None, b"<body>" + b"x" * 2000 + b"<meta charset=gbk>", "gbk"),
        (None, b"<meta charset=utf-16>", "utf-8"),
        (None, b"<meta charset=x-user-defined>", "windows-1252"),
        (None, b"<script>'<meta charset=big5>'</script>", "big5"),
        (None, "<p>café €".encode(), "utf-8"),
        (None, b'<?xml version="1.0" encoding="ISO-8859-15"?><p>5 \xa4', "iso-8859-15"),
        ("application/xhtml+xml", b"<?xml version='1.0'\n encoding = 'latin2'?><p>", "iso-8859-2"),
        ("text/html; charset=koi8-r", b'<?xml version="1.0" encoding="gbk"?><p>', "koi8-r"),
        (None, b'<?xml version="1.0" encoding="utf-8"?><meta charset=big5>', "big5"),
        (None, b'\xef\xbb\xbf<?xml version="1.0" encoding="gbk"?><p>', "utf-8"),
        (None, b'<?xml version="1.0" encoding="UTF-16"?><p>', "utf-8"),
        (None, '<?xml version="1.0" encoding="nonsense"?><p>café €'.encode(), "utf-8"),
    ],
)
def test_the_encoding_is_the_one_a_browser_picks(content_type, body, encoding):
    assert Document(body, content_type).encoding == encoding


@pytest.mark.parametrize(
    ("label", "body", "text"),
    [
        ("iso-8859-1", b"\x805\x81", "€5\x81"),
        ("ascii", b"caf\xe9", "café"),
        ("gb2312", "😀".encode("gb18030"), "😀"),
        ("shift_jis", b"\x87\x40", "①"),
        ("utf-8", b"a\xffb", "a\ufffdb"),
        ("iso-2022-kr", b"anything", "\ufffd"),
    ],
)
def test_labels_mean_what_the_standard_says(label, body, text):
    assert decode_text(body, f"text/plain; charset={label}") == text


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        ("Мост через реку закрыт на ремонт, и жители города едут на пароме. ", "cp1251"),
        ("橋は工事のため閉鎖されており、町の人々は船で川を渡っています。", "cp932"),
        ("다리가 공사로 폐쇄되어 마을 사람들은 배를 타고 강을 건너고 있습니다. ", "cp949"),
        ("Le pont est fermé, et les élèves traversent la rivière à bord du bac. ", "cp1252"),
    ],
)
def test_an_undeclared_encoding_is_detected(text, codec):
    assert Document((text * 5).encode(codec), "text/html").tree.text == text * 5


def test_plain_text_has_no_meta_tags():
    assert decode_text("<meta charset=gbk> é".encode(), "text/plain") == "<meta charset=gbk> é"


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.binary(), st.none() | st.sampled_from(LABELS) | st.text(), st.text())
def test_no_bytes_raise(body, label, query):
    for markup, header in ((body, f"text/html;charset={label}"), (f"<meta charset={label}>".encode() + body, None)):
        document = Document(markup, header)
        for text in (document.markup(), document.tree.text, decode_text(markup, header)):
            assert text.encode().decode() == text
        assert document.encoding in LABELS
        assert document.encode_query(f"/?{query}").startswith("/?")


@pytest.mark.parametrize("unit", [b"<", b"<a ", b"<!--", b'<a b="', b"<script>", b"<meta a= ", b"=  "])
def test_repeated_markup_does_not_stall_the_prescan(unit):
    assert Document(b"<meta " + unit * 100_000, None).encoding == "windows-1252"
