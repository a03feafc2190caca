"""The tables `[[site.records]]`, which say how to read rows from a page."""

from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ModelWrapValidatorHandler, ValidationError, model_validator

from roundcrawl.settings import values


class RecordField(BaseModel):
    model_config = values.STRICT

    css: values.ValueSelector
    """A CSS selector within the record's element. It gives the text, or with the ending `::attr(name)` an attribute."""
    type: Literal["text", "number", "date", "datetime", "url"] = "text"
    """`text`, `number`, `date`, `datetime` or `url`."""
    many: bool = False
    """Whether the value is a list of all matches, and not the first."""
    decimal: Literal[".", ","] | None = None
    """The site's decimal mark, `.` or `,`. It settles a number such as `1,234`."""
    order: Literal["dmy", "mdy", "ymd"] | None = None
    """The site's order of day, month and year: `dmy`, `mdy` or `ymd`. It settles a date such as `03/04/2025`."""

    @model_validator(mode="before")
    @classmethod
    def _from_selector_alone(cls, given: Any) -> Any:
        return {"css": given} if isinstance(given, str) else given


class RecordRule(BaseModel):
    model_config = values.STRICT

    name: str = Field(min_length=1)
    """What the rows are called in `records.name`."""
    url: values.Pattern | None = None
    """A regular expression, searched for in the whole URL. Without it the rule is for every page of the host."""
    each: values.ElementSelector | None = None
    """A CSS selector for the element of one record. Without it a page gives one record."""
    fields: dict[str, RecordField] = Field(min_length=1)
    """Names, each with a selector or with a table of the keys below."""

    @model_validator(mode="wrap")
    @classmethod
    def _name_the_rule(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        try:
            return validate(given)
        except ValidationError as error:
            if not isinstance(given, dict) or not given.get("name"):
                raise
            first = error.errors()[0]
            key, problem = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
            if first["type"] == "literal_error":
                problem += f", not {first['input']!r}"
            raise ValueError(f"{key} of the rule {given['name']!r}: {problem[0].lower()}{problem[1:]}") from None
