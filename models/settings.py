"""Settings of the science, read from TEMPOLOOM_* environment variables. The service adds its own."""

from pathlib import Path

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="TEMPOLOOM_", env_ignore_empty=True)

    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    max_bytes: PositiveInt = 4 << 30
    """Of one file, after decompression too."""
    max_rows: PositiveInt = 50_000_000
    max_columns: PositiveInt = 1_000
    max_field_length: PositiveInt = 1 << 20
    max_read_seconds: PositiveFloat = 600
    """For one file."""
    max_network_events: PositiveInt = 2_000_000_000
    max_memory_events: PositiveInt = 64_000_000
    """Of a network, or the base of a streamed one, that is held in memory whole."""
    checkpoint_dir: Path | None = None
    """By default it is in the user's cache."""
    checkpoint_bytes: NonNegativeInt = 2 << 30
    """Of all checkpoints together. With 0, none is kept."""
