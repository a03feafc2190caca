"""Flags for the settings that a store must not record. They go in a setting's `Annotated` type."""

from enum import Enum, auto

from pydantic import BaseModel


class Sensitivity(Enum):
    SECRET = auto()  # may contain a password or a token, so it is not printed either
    ONE_MACHINE = auto()  # a path, a program or a size that suits one machine
    FROM_ENVIRONMENT = auto()  # names variables to send, which only the operator's own file may ask for
    NEEDED = auto()  # added to one of the above: a crawl that had the setting must not go on without it


def flags_of(model: type[BaseModel], key: str) -> set[Sensitivity]:
    field = model.model_fields.get(key)
    return {flag for flag in field.metadata if isinstance(flag, Sensitivity)} if field else set()
