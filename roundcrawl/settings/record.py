"""What a store remembers of its settings, and how that becomes settings again.

A store may come from anywhere, so settings that must not be recorded are also dropped when a record is read.
"""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from roundcrawl.errors import InputError
from roundcrawl.settings.model import Settings, Site
from roundcrawl.settings.sensitivity import Sensitivity, flags_of

FOR_GOOD_DAYS = 1_000_000  # the archive_days of a store whose owner's choice is not known
EVERY_KEY = "*"
STORES_OWN_KEYS = ("extractor", "content")  # a store keeps these until the user names others, whatever the defaults
_GIVE_THE_FILE = "give the settings file, with --config FILE or ROUNDCRAWL_CONFIG"


class Withheld(BaseModel):
    """A setting that was in use, and whose value is not recorded."""

    model_config = ConfigDict(frozen=True)

    key: str
    host: str | None = None  # of its [[site]] table

    @property
    def is_needed(self) -> bool:
        return self.key == EVERY_KEY or Sensitivity.NEEDED in flags_of(Site if self.host else Settings, self.key)

    def is_among(self, keys: Collection[str]) -> bool:
        return bool(keys) if self.key == EVERY_KEY else ("site" if self.host else self.key) in keys

    def __str__(self) -> str:
        if self.key == EVERY_KEY:
            return "the settings of its last crawl"
        return f"{self.key} for {self.host}" if self.host else self.key


class SettingsFile(BaseModel):
    """The file that a store's settings last came from."""

    model_config = ConfigDict(frozen=True)

    places: list[str]  # hashes of where it lies, which tell it from another project's file
    pace: dict[str, float] = {}  # the file's own pace settings, before any --set


class SettingsRecord(BaseModel):
    model_config = ConfigDict(frozen=True)

    values: dict[str, Any]  # as a settings file would give them
    withheld: list[Withheld] = []
    file: SettingsFile | None = None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        """Make the record: with the keys whose defaults may change, and without the store's own shard count."""
        given = settings.model_dump(mode="json", exclude_unset=True, exclude_none=True, exclude={"shards"})
        file = settings.file if isinstance(settings, SourcedSettings) else None
        return cls(values=given | settings.model_dump(mode="json", include=set(STORES_OWN_KEYS)), file=file).safe()

    def safe(self) -> Self:
        """Return a copy in which the settings that must not be recorded are only named, in `withheld`."""
        withheld = list(self.withheld)

        def kept(model: type[BaseModel], table: Mapping[str, Any], host: str | None) -> dict[str, Any]:
            withheld.extend(Withheld(key=key, host=host) for key in table if flags_of(model, key) and table[key])
            return {key: value for key, value in table.items() if not flags_of(model, key)}

        values = kept(Settings, self.values, None)
        if isinstance(sites := values.get("site"), list):
            values["site"] = [kept(Site, site, str(site.get("host"))) for site in sites if isinstance(site, dict)]
        return type(self)(values=values, withheld=list(dict.fromkeys(withheld)), file=self.file)

    def lacks(self, settings: Settings, given_keys: Collection[str]) -> list[Withheld]:
        """Return the withheld settings that a crawl still needs. `settings` is this record plus `given_keys`."""
        lacking = [each for each in self.withheld if each.is_needed and not each.is_among(given_keys)]
        browser = Withheld(key="chromium")
        asks_to_render = ("render" in given_keys and settings.render != "never") or "site" in given_keys
        if settings.renders and "chromium" not in given_keys and (browser in self.withheld or not asks_to_render):
            lacking.append(browser)  # a store alone never starts a program
        return lacking


class SourcedSettings(Settings):
    """Settings with the file that they came from, now or when they were recorded."""

    file: SettingsFile | None = Field(default=None, exclude=True)

    @classmethod
    def of(cls, settings: Settings, **fields: Any) -> Self:
        return cls.model_construct(settings.model_fields_set, **dict(settings), **fields)


class RecalledSettings(SourcedSettings):
    """Settings that came from a store, and not from a file."""

    lacks: list[Withheld] = Field(default=[], exclude=True)
    unapproved: list[str] = Field(default=[], exclude=True)  # keys that another user, or another place, recorded
    unused_file: Path | None = Field(default=None, exclude=True)  # a ./crawl.toml that is not the store's own
    for_new_hosts: Settings | None = Field(default=None, exclude=True)  # if an earlier --set has loosened the pace


def require_known_rules(settings: Settings) -> None:
    """Raise InputError unless the store's own settings are known. The defaults must not stand in for them."""
    if isinstance(settings, RecalledSettings) and (file := settings.unused_file):
        raise InputError(
            f"it is not clear which settings are meant: add --config {file} to use that file, "
            "or run this from another folder to use those that the store has recorded"
        )
    if isinstance(settings, RecalledSettings) and Withheld(key=EVERY_KEY) in settings.lacks:
        raise InputError(f"this store was crawled with settings that it has not recorded: {_GIVE_THE_FILE}")


def require_all_to_crawl(settings: Settings, apart_from: Collection[str] = ()) -> None:
    """Raise InputError if recalled settings lack something that a crawl needs, or need the user's approval."""
    require_known_rules(settings)
    if isinstance(settings, RecalledSettings) and settings.unapproved:
        values = " and ".join(f"{key} = {_shown(getattr(settings, key))}" for key in settings.unapproved)
        raise InputError(
            f"this store has recorded {values}, which you have not given for it in this place. That decides which "
            f"machines a crawl reaches, so {_GIVE_THE_FILE}, or give each key once with --set: the same value to "
            f"accept it, or '{settings.unapproved[0]}=[]' to drop it"
        )
    lacks = settings.lacks if isinstance(settings, RecalledSettings) else []
    if lacks := [each for each in lacks if each.key not in apart_from]:
        names = [f"{each} (to render pages)" if each.key == "chromium" else str(each) for each in lacks]
        override = "chromium=PROGRAM" if settings.render == "never" else f"render={settings.render}"
        flag = f", or add --set {override}" if [each.key for each in lacks] == ["chromium"] else ""
        raise InputError(
            f"the last crawl of this store used {', '.join(names)}, which the store has not recorded: "
            f"{_GIVE_THE_FILE}{flag}. `roundcrawl settings` prints what is recorded"
        )


def differences_from_defaults(record: SettingsRecord) -> list[str]:
    """Return a line for each setting that is not at its default, except `contact`, which every crawl should set."""
    return differences(SettingsRecord(values={}), record, ["contact"], "and by default")


def differences(
    old: SettingsRecord, new: SettingsRecord, ignored: Collection[str] = (), before_old: str = "and was"
) -> list[str]:
    """A line for each setting that differs, apart from the top-level keys in `ignored`."""
    lines = list(_changed(Settings, old.values, new.values, {"site", *ignored}, before_old))
    if "site" not in ignored:
        before, after = _sites(old), _sites(new)
        for host in before | after:
            changed = _changed(Site, before.get(host, {}), after.get(host, {}), {"host"}, before_old)
            lines += [f"[[site]] {host}: {line}" for line in changed]
    dropped = (each for each in old.withheld if each.is_needed and each not in new.withheld)
    return lines + [f"{each} is no longer set" for each in dropped if each.key not in (EVERY_KEY, *ignored)]


def _sites(record: SettingsRecord) -> dict[str, dict[str, Any]]:
    merged: dict[str, dict[str, Any]] = {}
    for site in record.values.get("site", []):
        merged.setdefault(site["host"], {}).update(site)
    return merged


def _changed(
    model: type[BaseModel], old: Mapping[str, Any], new: Mapping[str, Any], ignored: Collection[str], before_old: str
) -> Iterator[str]:
    for key, field in model.model_fields.items():
        before, after = old.get(key, field.default), new.get(key, field.default)
        if key not in ignored and before != after:
            yield f"{key} is {_shown(after)}, {before_old} {_shown(before)}"


def _shown(value: Any) -> str:
    text = "not set" if value is None else f"{value:.10g}" if isinstance(value, float) else repr(value)
    return text if len(text) <= 200 else f"{text[:200]}..."
