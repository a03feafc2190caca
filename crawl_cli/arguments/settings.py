"""The commands that show the settings, or follow a change of settings or of scope."""

from crawl_cli.arguments._shared import Commands


def declare(commands: Commands) -> None:
    commands.add("settings", "settings:settings", "print the settings in force as TOML")
    commands.add("keys", "keys:keys", "print the public key directory that a signed crawler has to serve")
    plan = commands.add("plan", "plan:plan", "say what these settings would change in the store, and change nothing")
    plan.add_argument("--json", action="store_true")
    prune = commands.add("prune", "prune:prune", "remove the documents that the scope and [[site]] rules leave out")
    prune.add_argument("--yes", action="store_true", help="do not ask; without this or a terminal, it only counts")
    unseed = commands.add("unseed", "controls:unseed", "withdraw seeds, and what they brought into scope")
    unseed.add_argument("urls", nargs="+", metavar="URL", help="a seed, or a host name for all of its seeds")
    for command in (prune, unseed):
        command.add_argument("--reason", help="why, for the record")
