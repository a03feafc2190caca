"""The metadata at the top of a Markdown file: YAML between lines of "---", or TOML between lines of "+++"."""

import re
import tomllib

import yaml

# Between two rules there may also be text. Front matter opens with a key, at most after comments.
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+) *\n((?:#.*\n|\n(?=[a-z]))*[\w\"'.-]+ *[:=](?s:.*?))\n(?:\1|\.\.\.) *(?:\n|\Z)"
)
_ENTRY = re.compile(r"^(\w+) *[:=] *(.+)", re.MULTILINE)


def split_front_matter(text: str) -> tuple[dict[str, str], str]:
    """Return the entries of the front matter, by their keys in lower case, and the text after it."""
    match = _FRONT_MATTER.match(text)
    if match is None:
        return {}, text
    try:
        entries = dict(tomllib.loads(match[2]) if match[1] == "+++" else yaml.load(match[2], yaml.BaseLoader))
    except (ValueError, TypeError, yaml.YAMLError):  # as for "title: Tides: a guide", which people do write
        entries = dict(_ENTRY.findall(match[2]))
    return {key.lower(): _as_text(value) for key, value in entries.items()}, text[match.end() :]


def _as_text(value: object) -> str:
    values = value if isinstance(value, list) else [value]
    return "; ".join(str(each) for each in values if not isinstance(each, list | dict))
