"""The `login` of a `[[site]]` table, and the fingerprint by which a change of credentials is noticed."""

import hashlib
import os
from functools import cache

from pydantic import BaseModel, Field

from roundcrawl.errors import InputError
from roundcrawl.settings import values


class Login(BaseModel):
    model_config = values.STRICT

    url: values.NormalUrl
    """The page that has the form."""
    fields_from_env: dict[str, str] = Field(min_length=1)
    """The names of the form's fields, each with the environment variable that holds its value."""

    def fields(self) -> dict[str, str]:
        """Read the form's values from the environment, or raise InputError if one is not set."""
        for name, variable in self.fields_from_env.items():
            if not os.environ.get(variable):
                raise InputError(f"the environment variable {variable}, for the field {name} of {self.url}, is not set")
        return {name: os.environ[variable] for name, variable in self.fields_from_env.items()}

    def fingerprint(self) -> str:
        return secret_fingerprint(repr((self.url, sorted(self.fields().items()))))


@cache
def secret_fingerprint(secret: str) -> str:
    """Twelve bits of a slow hash: enough to notice that a secret has changed, and too few to tell what it is."""
    return hashlib.scrypt(secret.encode(errors="replace"), salt=b"roundcrawl", n=2**14, r=8, p=1).hex()[:3]
