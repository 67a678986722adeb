"""Settings of the service. Each is read from the environment as TEMPOLOOM_<NAME>."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated

import psutil
from pydantic import (
    Field,
    FilePath,
    IPvAnyNetwork,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_settings import NoDecode

from tempoloom.models.errors import BadOption
from tempoloom.models.settings import Settings

HostPattern = Annotated[str, Field(pattern=r"^((\*\.)?[a-z0-9_.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?$")]
"""A name, *.name or address, and perhaps a port."""


class ServiceSettings(Settings):
    database_url: str | None = Field(default=None, pattern=r"^(postgres|sqlite:///.)")
    broker_url: str | None = Field(default=None, pattern=r"^(rediss?://|sqla\+sqlite:///.)")
    home: Path = Field(default=Path("~/.tempoloom"), validate_default=True)
    """Holds the database and the broker where their URLs are not set."""
    broker_ca_file: FilePath | None = None
    """For rediss://: an authority to trust besides the system's."""
    require_keys: bool = False
    """On loopback too, as behind a proxy."""
    sign_in_hours: PositiveFloat = 12
    max_queued_jobs: PositiveInt = 200
    max_stored_bytes: PositiveInt = 100 << 30
    downloads: str | None = None
    """A folder or a bucket for networks' large downloads, which the database keeps otherwise."""
    large_download_bytes: PositiveInt = 1 << 20
    keep_results_days: PositiveFloat | None = None
    max_job_seconds: PositiveFloat = 24 * 3600
    max_job_memory: PositiveInt = Field(default_factory=lambda: psutil.virtual_memory().total * 4 // 5)
    max_read_memory: PositiveInt = Field(default_factory=lambda: psutil.virtual_memory().total * 2 // 5)
    max_attempts: PositiveInt = 3
    part_events: PositiveInt = 2_000_000
    """A network of more events is sampled in parts of about this size, which any worker may take."""
    lease_seconds: PositiveFloat = 20
    database_timeout_seconds: PositiveFloat = 5
    client_timeout_seconds: PositiveFloat = 20
    readers: PositiveInt = 2
    """How many uploads one API process reads at a time."""
    webhook_hosts: Annotated[tuple[HostPattern, ...], NoDecode] = ()
    webhook_networks: Annotated[tuple[IPvAnyNetwork, ...], NoDecode] = ()
    """The private addresses that those hosts' names may have."""

    @field_validator("webhook_hosts", "webhook_networks", mode="before")
    @classmethod
    def _listed(cls, given: object) -> object:
        return given.lower().replace(",", " ").split() if isinstance(given, str) else given

    @field_validator("downloads")
    @classmethod
    def _one_place(cls, place: str | None) -> str | None:
        if place is not None and not re.fullmatch(r"(?!.*::)(/.*|(s3|gs|az|abfss?)://[^:?&]+)", place):
            raise ValueError("give an absolute path, or a URL like s3://bucket/folder with no credentials")
        return place

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path, given: ValidationInfo) -> Path:
        if given.data.get("database_url") and given.data.get("broker_url"):
            return home  # which is not used
        try:
            return home.expanduser().absolute()
        except RuntimeError:
            raise ValueError("this user has no home, so name a folder for the service's files") from None

    @property
    def sweep_seconds(self) -> float:
        return min(2, self.lease_seconds / 4)


@cache
def settings() -> ServiceSettings:
    try:
        return ServiceSettings()
    except ValidationError as error:  # its own text would show the value, which may hold a password
        first = error.errors()[0]
        name, reason = str(first["loc"][0]).upper(), first["msg"].removeprefix("Value error, ")
        raise BadOption(f"TEMPOLOOM_{name}: {reason}.") from None
