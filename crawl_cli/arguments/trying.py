"""The command that shows what a crawl would make of a page."""

from crawl_cli.arguments._shared import Commands

POSITION = 15


def declare(commands: Commands) -> None:
    command = commands.add("try", "try_page:try_pages", "show a page's Markdown, and what was left out and why")
    command.add_argument("pages", nargs="+", metavar="URL|FILE", help="a page to fetch, or one that you have saved")
    command.add_argument("--url", help="where the files were saved from, for their links and their site's rules")
    command.add_argument("--json", action="store_true", help="print JSON Lines")
