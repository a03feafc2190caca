"""The commands for a change of settings."""

from crawl_cli.arguments._shared import Commands

POSITION = 25


def declare(commands: Commands) -> None:
    commands.add("settings", "settings:settings", "print the settings in force as TOML")
