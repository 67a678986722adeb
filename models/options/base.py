"""What all groups of options share: their validation, and seeds."""

import secrets
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tempoloom.models.errors import BadOption

Seed = Annotated[int, Field(ge=0, lt=2**32)]


def draw_seed() -> int:
    return secrets.randbits(31)


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    @classmethod
    def parse(cls, **values: Any) -> Self:
        """Validate what a user gave, where None means "not given"."""
        try:
            return cls(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            field = str(first["loc"][0])
            raise BadOption(f"{field}: {first['msg']}.", field=field) from None

    @classmethod
    def among(cls, values: dict[str, Any]) -> Self:
        """Validate this model's share of a larger set of options."""
        return cls.parse(**{name: values.get(name) for name in cls.model_fields})
