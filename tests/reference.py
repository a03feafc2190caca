"""Generates the reference pages in docs/ from the code: python -m tests.reference"""

import json
from pathlib import Path

import duckdb

from roundcrawl.model.controls import Controls
from roundcrawl.model.reasons import MEANINGS
from roundcrawl.query.columns import DOCUMENTS_AT, VIEWS
from roundcrawl.query.views import views_script
from roundcrawl.settings import Settings, Site
from roundcrawl.settings.scraping import RecordField, RecordRule
from roundcrawl.settings.sensitivity import flags_of
from roundcrawl.store.manifests import Commit
from roundcrawl.store.schema import TABLES, TIME

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = "<!-- Generated from the code by `make docs`. -->\n"
SETTINGS_INTRODUCTION = """\
# Settings

Settings come from `--config FILE` (or `ROUNDCRAWL_CONFIG`, or the store's own `./crawl.toml`), with `--set key=value`
on top. With no file, they are those that [the store has recorded](changing-settings.md). `roundcrawl settings` prints
the ones in force.
An unknown key or a bad value is an error that names it. Save the file as UTF-8, or as UTF-16 with a byte order
mark. A relative `ca_file`, `delta_table` or `signing_key_file` in the file is relative to that file.

```toml
contact = "https://example.org/crawler"
scope = "domain"

[[site]]
host = "*.example.org"
exclude = ['/print/', '\\?sort=']
delay_seconds = 2
hot = ['/live/']
fields = { price = ".product .price" }
headers_from_env = { Authorization = "EXAMPLE_TOKEN" }
```
"""


def pages():
    return {"settings.md": _settings(), "tables.md": _tables()}


def view_columns():
    """The description of each view and of `documents_at`, with the name, type and description of each column."""
    found = {}
    with duckdb.connect() as connection:
        connection.execute(views_script(Commit(number=0, store_id="", shards=1), Controls(), str))
        for name, view in (VIEWS | {"documents_at": DOCUMENTS_AT}).items():
            rows = connection.execute(f"DESCRIBE FROM {name}{'' if name in VIEWS else '(0)'}").fetchall()
            types = {column: kind.replace("TIMESTAMP WITH TIME ZONE", TIME) for column, kind, *_ in rows}
            found[name] = view.description, [(column, kind, view.columns[column]) for column, kind in types.items()]
    return found


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def _keys(model):
    def default(field):
        return (
            "required" if field.is_required() else "none" if field.default is None else f"`{json.dumps(field.default)}`"
        )

    rows = [
        (f"`{name}`", default(field), field.description + " Not recorded." * bool(flags_of(model, name)))
        for name, field in model.model_fields.items()
    ]
    return _table(("Key", "Default", "Meaning"), rows)


def _settings():
    parts = ["## Top-level keys\n", _keys(Settings), "## `[[site]]` tables\n"]
    parts += [
        "Where several tables match a host, each key comes from the most specific one that has it.\n",
        _keys(Site),
        "## `[[site.records]]` tables\n",
        _keys(RecordRule),
        "### A field of a record\n",
        _keys(RecordField),
    ]
    return "\n".join([GENERATED, SETTINGS_INTRODUCTION, *parts])


def _columns(name, description, columns):
    rows = [(f"`{column}`", f"`{kind}`", meaning) for column, kind, meaning in columns]
    return f"### `{name}`\n\n{description}\n\n{_table(('Column', 'Type', 'Meaning'), rows)}"


def _tables():
    parts = [GENERATED, "# Views and tables\n", "## Views\n"]
    parts.append("These are the same in `roundcrawl sql`, `roundcrawl.connect` and the store's `views.sql`.\n")
    parts += [_columns(name, *described) for name, described in view_columns().items()]
    parts += ["## Reasons\n", "The values of `urls.reason`.\n"]
    parts.append(_table(("Reason", "Meaning"), [(f"`{reason}`", meaning) for reason, meaning in MEANINGS.items()]))
    parts += ["## Stored tables\n", "The Parquet files behind the views, laid out as [format.md](format.md) says.\n"]
    for table in TABLES.values():
        kept = f" Of the rows with one `{table.key}`, the latest counts." if table.key else f" {table.retention.value}"
        columns = [(column.name, column.type, column.description) for column in table.columns]
        parts.append(_columns(f"data/{table.name}", table.description + kept, columns))
    return "\n".join(parts)


if __name__ == "__main__":
    for name, text in pages().items():
        (DOCS / name).write_text(text)
