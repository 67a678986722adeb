"""Whether a worker has a GPU that computes. A child tries it, so that the worker never loads torch."""

import ctypes.util
import logging
from collections.abc import Sequence
from typing import BinaryIO

from tempoloom.models.errors import BadOption, TempoloomError
from tempoloom.workers import logs
from tempoloom.workers.child import Child, Died, Limits
from tempoloom.workers.errors import Document
from tempoloom.workers.settings import settings

PATIENCE = 180
"""Seconds: enough to load torch from a cold disk, and an end to a driver that hangs."""


def choose_device(gpu: bool | None) -> str:
    """The device for a worker's jobs. A GPU that was asked for must work; one that was only found may not."""
    named = settings().device
    if gpu and named == "cpu":
        raise BadOption("--gpu contradicts TEMPOLOOM_DEVICE=cpu.")
    if gpu is False or named == "cpu":
        return "cpu"
    if gpu or named != "auto":
        return _tried("cuda" if named == "auto" else named)
    if ctypes.util.find_library("cuda") is None:  # no driver, so no need to wait for torch
        return "cpu"
    try:
        return _tried("cuda")
    except TempoloomError as error:
        logs.event("the GPU is not used", logging.WARNING, cause=str(error))
        return "cpu"


def _tried(name: str) -> str:
    child = Child(__name__, keep_below=0, environment={"TEMPOLOOM_DEVICE": name})
    limits = Limits(settings().max_job_memory, "TEMPOLOOM_MAX_JOB_MEMORY", PATIENCE, "for trying the GPU")
    try:
        child.call({}, [], lambda step, done: None, limits)
    except Died as death:
        raise BadOption(
            f"The GPU {name} cannot be used: torch crashed with status {death.args[0]}."
        ) from None
    return name


def handle(request: Document, files: Sequence[BinaryIO]) -> Document:
    from tempoloom.models.device import device

    device()
    return {}
