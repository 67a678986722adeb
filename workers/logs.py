"""Structured logs: one JSON object a line on stderr, with nothing that was uploaded."""

import json
import logging
import traceback
from datetime import UTC, datetime

logger = logging.getLogger("tempoloom.service")


def event(message: str, level: int = logging.INFO, **fields: object) -> None:
    logger.log(level, message, extra={"fields": fields})


def trace(error: BaseException) -> list[str]:
    """Where an exception was raised, and its type. Its text is left out, since it may quote uploaded data."""
    frames = traceback.extract_tb(error.__traceback__)
    return [*(f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames), type(error).__name__]


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "process": record.process,
            "message": record.getMessage().strip(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and record.exc_info[1]:
            entry["trace"] = trace(record.exc_info[1])
        return json.dumps(entry, default=str)


def configure() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.getLogger("python_multipart").disabled = True  # it quotes the bytes that it cannot parse
    logging.getLogger("python_multipart.multipart").disabled = True
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
