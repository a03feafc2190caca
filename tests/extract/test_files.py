import av
import pytest

from roundcrawl.web.mime import sniff
from tests.extract.samples import image, parse, video


def parse_untyped(body, **kwargs):
    return parse(body, sniff(None, body), **kwargs)


def test_plain_text():
    headers = [("Content-Type", "text/plain; charset=latin1"), ("X-Robots-Tag", "noindex")]
    page = parse(b"caf\xe9 <b>\r\nopen", "text/plain", headers)
    assert (page.text, page.word_count, page.noindex) == ("café <b>\nopen", 3, True)


@pytest.mark.parametrize("file_format", ["png", "jpeg", "gif", "webp", "bmp", "tiff"])
def test_image(file_format):
    assert parse_untyped(image(file_format)).details == {"format": file_format, "width": "32", "height": "24"}


def test_files_without_text_differ_by_their_bytes():
    red, blue = parse_untyped(image("png", "red")), parse_untyped(image("png", "blue"))
    assert red.content_hash != blue.content_hash
    assert red.signature is None


@pytest.mark.parametrize("container", ["mp4", "matroska", "avi"])
def test_video(container):
    details = parse_untyped(video(container)).details
    assert details == {"format": container, "duration_seconds": "2.000", "width": "64", "height": "48"}


@pytest.mark.parametrize(
    "playlist",
    ["ffconcat version 1.0\nfile clip.mp4\n", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nclip.mp4\n#EXT-X-ENDLIST"],
)
def test_a_playlist_opens_nothing(playlist, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clip.mp4").write_bytes(video())
    with pytest.raises(av.FFmpegError):
        parse(playlist, "video/mp4")
