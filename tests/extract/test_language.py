import pytest

from roundcrawl.extract import language
from tests.extract.samples import BLOCKS, parse

ENGLISH = "The bridge is closed for repairs, and the people of the town have to take the ferry until the spring. "
GERMAN = (
    "Die Brücke ist wegen Bauarbeiten gesperrt, und die Leute aus der Stadt müssen bis zum Frühjahr die Fähre nehmen. "
)
CHINESE = "这座桥因为维修已经关闭了。在春天到来之前镇上的居民都必须乘坐渡船过河。"
JAPANESE = "橋は工事のため通行止めになっています。町の人たちは春まで渡し船に乗らなければなりません。"
HEBREW = "הגשר סגור לרגל תיקונים, ותושבי העיר צריכים לנסוע במעבורת עד האביב. "
NORWEGIAN = "Broen er stengt på grunn av arbeid, og folk i byen må ta fergen frem til våren kommer. "
CODE = "<pre>" + "# Read the table of the tides from the file, and print the times of high water.\n" * 30 + "</pre>"


def paragraphs(sentence, count=6):
    return "".join(f"<p>{number}. {sentence}</p>" for number in range(count))


@pytest.mark.parametrize(
    ("declared", "body", "expected"),
    [
        ("", paragraphs(ENGLISH, 12) + paragraphs(GERMAN, 30), "de"),
        ("", paragraphs(f"apt-get dpkg systemd {CHINESE}"), "zh"),
        ("", paragraphs(f"apt-get dpkg systemd {JAPANESE}"), "ja"),
        ("", paragraphs(HEBREW), "he"),
        ("", paragraphs(GERMAN + "\x01\x85\ufdd0\U0001fffe"), "de"),
        ("", paragraphs("12 345 67 890 " * 5), None),
        ("de", paragraphs(ENGLISH), "en"),
        ("en-US", paragraphs(CHINESE), "zh"),
        ("jp", paragraphs(JAPANESE), "ja"),
        ("de", paragraphs(ENGLISH, 1), "de"),
        ("de", paragraphs(GERMAN, 8) + paragraphs(ENGLISH, 20), "de"),
        ("de", paragraphs(GERMAN, 3) + CODE, "de"),
        ("nb", paragraphs(NORWEGIAN), "nb"),
        ("gsw", paragraphs(GERMAN), "gsw"),
    ],
    ids=lambda value: str(value)[:5],
)
def test_a_declared_language_stands_unless_the_text_plainly_belies_it(declared, body, expected):
    assert parse(f'<html lang="{declared}"><main>{body}</main>', options=BLOCKS).language == expected


def test_where_the_detector_has_no_build_a_simpler_one_fills_the_gaps(monkeypatch):
    monkeypatch.setattr(language, "_HAS_CLD2", False)
    assert parse(paragraphs(GERMAN)).language == "de"
    assert parse(f"<html lang=fr>{paragraphs(GERMAN)}").language == "fr"
