"""Settings of the service. Each is read from the environment as TEMPOLOOM_<NAME>."""

from functools import cache
from pathlib import Path

import psutil
from pydantic import Field, PositiveFloat, PositiveInt, ValidationError, field_validator

from tempoloom.models.errors import BadOption
from tempoloom.models.settings import Settings


class ServiceSettings(Settings):
    home: Path = Field(default=Path("~/.tempoloom"), validate_default=True)
    """Holds the database and the broker where their URLs are not set."""
    database_url: str | None = Field(default=None, pattern=r"^(postgres|sqlite:///.)")
    broker_url: str | None = Field(default=None, pattern=r"^(rediss?://|sqla\+sqlite:///.)")
    require_keys: bool = False
    """On loopback too, as behind a proxy."""
    max_queued_jobs: PositiveInt = 200
    max_job_seconds: PositiveFloat = 24 * 3600
    max_job_memory: PositiveInt = Field(default_factory=lambda: psutil.virtual_memory().total * 4 // 5)
    max_attempts: PositiveInt = 3
    lease_seconds: PositiveFloat = 20
    readers: PositiveInt = 2
    """How many uploads one API process reads at a time."""

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().absolute()

    @property
    def sweep_seconds(self) -> float:
        return min(2, self.lease_seconds / 4)


@cache
def settings() -> ServiceSettings:
    try:
        return ServiceSettings()
    except ValidationError as error:  # its own text would show the value, which may hold a password
        first = error.errors()[0]
        raise BadOption(f"TEMPOLOOM_{str(first['loc'][0]).upper()}: {first['msg']}.") from None
