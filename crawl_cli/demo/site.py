"""The responses of the demo's sites: its articles, and one each of the things that a crawler has to cope with."""

import tomllib
from dataclasses import dataclass, field
from html import escape
from http import HTTPStatus
from importlib.resources import files


@dataclass(frozen=True)
class Reply:
    body: str
    status: HTTPStatus = HTTPStatus.OK
    headers: dict[str, str] = field(default_factory=lambda: {"Content-Type": "text/html; charset=utf-8"})


@dataclass(frozen=True)
class _Page:
    title: str
    text: str
    language: str = "en"
    hidden: bool = False
    links: list[str] = field(default_factory=list)


NOT_FOUND = Reply("<!doctype html><title>Not found</title><h1>Not found</h1>", HTTPStatus.NOT_FOUND)


def url(address: str, port: int) -> str:
    """Return the URL of an address, which is a host and a path."""
    host, _, path = address.partition("/")
    return f"http://{host}:{port}/{path}"


def replies(port: int) -> dict[str, Reply]:
    """Return the reply for each address. The link to coast.example/shipwrecks is broken on purpose."""
    source = tomllib.loads(files("crawl_cli.demo").joinpath("pages.toml").read_text(encoding="utf-8"))
    pages = {address: _Page(**fields) for address, fields in source.items()}
    pages["garden.example/reprints/moon"] = _Page(pages["sky.example/moon"].title, pages["sky.example/moon"].text)
    entries = "".join(f"<url><loc>{url(page, port)}</loc></url>" for page in pages if page.startswith("sky.example/"))
    sitemap = f'<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
    plain = {"Content-Type": "text/plain"}
    return {address: Reply(_html(address, pages, port)) for address in pages} | {
        "coast.example/robots.txt": Reply("User-agent: *\nDisallow: /drafts/\n", headers=plain),
        "coast.example/beacons": Reply("", HTTPStatus.MOVED_PERMANENTLY, {"Location": "/lighthouses"}),
        "sky.example/robots.txt": Reply(f"Sitemap: {url('sky.example/sitemap.xml', port)}\n", headers=plain),
        "sky.example/sitemap.xml": Reply(sitemap, headers={"Content-Type": "application/xml"}),
    }


def _html(address: str, pages: dict[str, _Page], port: int) -> str:
    page, front = pages[address], address.partition("/")[0] + "/"
    contents = [other for other in pages if other.startswith(front) and not pages[other].hidden]
    links = dict.fromkeys([*(contents if address == front else [front]), *page.links])
    labels = {link: pages[link].title if link in pages else link.rpartition("/")[2].capitalize() for link in links}
    menu = "".join(f'<li><a href="{url(link, port)}">{escape(label)}</a></li>' for link, label in labels.items())
    paragraphs = "".join(f"<p>{escape(' '.join(part.split()))}</p>" for part in page.text.split("\n\n"))
    title = escape(page.title)
    return (
        f'<!doctype html><html lang="{page.language}"><head><meta charset="utf-8"><title>{title}</title></head>'
        f"<body><main><article><h1>{title}</h1>{paragraphs}</article></main><nav><ul>{menu}</ul></nav></body></html>"
    )
