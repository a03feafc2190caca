"""The commands that steer a crawl."""

from crawl_cli.arguments._shared import Commands, add_seed_flags


def declare(commands: Commands) -> None:
    add_seed_flags(commands.add_control("seed", "add seeds, for the running crawl or the next"))
    recrawl = commands.add_control("recrawl", "fetch pages again, ahead of other work")
    recrawl.add_argument("urls", nargs="*", metavar="URL")
    recrawl.add_argument("--host", metavar="HOST", help="every page of this host")
    recrawl.add_argument("--all", action="store_true", help="every page")
    accept = commands.add_control("accept", "let a host's held changes through")
    accept.add_argument("host", metavar="HOST", help="one host, on every port and scheme")
    commands.add_control("block", "send no more requests to a host", host=True, until=True, why=True)
    commands.add_control("unblock", "lift a block", host=True)
    throttle = commands.add_control("throttle", "slow a host down", host=True, until=True, why=True)
    throttle.add_argument(
        "--delay", type=float, required=True, metavar="S", help="seconds between requests; 0 lifts it"
    )
    commands.add_control("pause", "send no more requests at all", until=True)
    commands.add_control("resume", "lift a pause")
    commands.add_control("purge", "block a host, and delete its text and bodies", host=True, why=True)
