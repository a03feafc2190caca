"""The commands that crawl or import, serve a crawl, or show what it would make of a page."""

from crawl_cli.arguments._shared import Commands, add_address_flags, add_seed_flags, positive_int


def declare(commands: Commands) -> None:
    commands.add("demo", "demo:demo", "crawl a small built-in web on loopback")
    crawl = commands.add("crawl", "crawl:crawl", "run rounds until nothing is due; running it again resumes")
    add_seed_flags(crawl)
    crawl.add_argument("--max-pages", type=positive_int, metavar="N", help="stop after N pages in this run")
    crawl.add_argument("--max-rounds", type=positive_int, metavar="N", help="stop after N rounds in this run")
    crawl.add_argument("--watch", action="store_true", help="stay up, and crawl whatever falls due")
    ui = commands.add("ui", "ui:ui", "serve the Dagster UI, with its daemon, on this store")
    add_address_flags(ui, default=3000)
    ui.add_argument(
        "--allow-host", action="append", default=[], metavar="NAME", help="also answer to this name, such as a proxy's"
    )
    add_address_flags(commands.add("pings", "pings:pings", "receive IndexNow pings at /indexnow"), required=True)
    trying = commands.add("try", "try_page:try_pages", "show a page's Markdown, and what was left out and why")
    trying.add_argument("pages", nargs="+", metavar="URL|FILE", help="a page to fetch, or one that you have saved")
    trying.add_argument("--url", help="where the files were saved from, for their links and their site's rules")
    trying.add_argument("--json", action="store_true", help="print JSON Lines")
    importing = commands.add("import", "importing:import_files", "take the responses in WARC or WACZ files")
    importing.add_argument("files", nargs="+", metavar="FILE", help="plain or gzipped, or a folder of them")
