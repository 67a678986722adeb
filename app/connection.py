"""Talking to a service: requests that are safe to repeat, waiting for jobs, and whole downloads."""

import hashlib
import io
import os
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from tempoloom.app.api.schemas import Job, Problem
from tempoloom.models import VERSION, progress
from tempoloom.models.errors import TempoloomError
from tempoloom.models.files.memory import MemoryFile

PASSING = {429, 502, 503, 504}
"""The statuses that are worth another try."""
FIRST_CONTACT_SECONDS = 3
POLL_SECONDS = 1

Answer = TypeVar("Answer", bound=BaseModel)


class ServiceError(TempoloomError):
    """The service refused a request, a job failed, or there was no answer."""

    @classmethod
    def of(cls, problem: Problem) -> "ServiceError":
        error = cls(problem.detail, field=problem.field, line=problem.line, choices=problem.choices)
        error.status, error.title = problem.status, problem.title
        return error


class Connection:
    def __init__(self, url: str, key: str | None, patience: float) -> None:
        key = key or os.environ.get("TEMPOLOOM_API_KEY")
        try:
            self.http = httpx.Client(
                base_url=url if "://" in url else f"http://{url}",
                headers={"Authorization": f"Bearer {key.strip()}"} if key else {},
                timeout=httpx.Timeout(600, connect=5),  # a large upload is read before it is answered
            )
        except httpx.InvalidURL as error:
            raise ServiceError(f"{url} is not an address: {error}.") from None
        self.patience = patience
        self.answered = False

    def call(self, method: str, path: str, **params: Any) -> httpx.Response:
        query = {name: value for name, value in params.items() if value is not None}
        return self._send(method, path, params=query or None)

    def submit(
        self, method: str, path: str, fields: Mapping[str, Any], files: Mapping[str, Path | MemoryFile]
    ) -> httpx.Response:
        """Send a form. Its Idempotency-Key makes a repeat return what the first try created."""
        with ExitStack() as stack:
            return self._send(
                method,
                path,
                headers={"Idempotency-Key": uuid.uuid4().hex},
                data={
                    name: to_json(value).decode() if isinstance(value, Mapping) else value
                    for name, value in fields.items()
                    if value is not None
                },
                files={
                    name: stack.enter_context(file.open("rb"))
                    if isinstance(file, Path)
                    else (file.name, io.BytesIO(file.data))
                    for name, file in files.items()
                },
            )

    def parsed(self, model: type[Answer], content: bytes) -> Answer:
        """An answer, without the fields that only a later service knows."""
        try:
            return model.model_validate_json(content, extra="ignore")
        except ValidationError as error:
            if not (where := ".".join(map(str, error.errors()[0]["loc"]))):
                raise ServiceError(
                    f"{self.http.base_url} sent no JSON object. Is it a Tempoloom service?"
                ) from None
            raise ServiceError(
                f"This client, of Tempoloom {VERSION}, is too old for the service at {self.http.base_url}: "
                f"it does not understand {where} of its {model.__name__}. Upgrade the client."
            ) from None

    def get(self, model: type[Answer], path: str, **params: Any) -> Answer:
        return self.parsed(model, self.call("GET", path, **params).content)

    def wait(self, job: Job) -> Job:
        """Follow a job to its end, passing its progress on."""
        while not job.finished:
            progress.report(job.step or job.state, job.progress)
            job = self.get(Job, job.links["self"], wait=POLL_SECONDS)
        if job.error is not None:
            if "network" in job.links and "edges" in job.links:
                job.error.detail += f" The network itself is whole, at {job.links['edges']}."
            raise ServiceError.of(job.error)
        if job.state != "succeeded":
            raise ServiceError(f"The job {job.id} was cancelled.")
        return job

    def download(self, path: str, stream: IO[bytes]) -> None:
        """Copy a file to `stream`, picking up where a broken transfer stopped, and check its digest."""
        digest, done = hashlib.sha256(), 0
        for last in self._tries():
            headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
            response = self._send("GET", path, headers=headers, stream=True)
            try:
                for chunk in response.iter_bytes():
                    stream.write(chunk)
                    digest.update(chunk)
                    done += len(chunk)
                break
            except httpx.TransportError as error:
                if last:
                    raise self._unreachable(error) from None
            finally:
                response.close()
        if digest.hexdigest() not in response.headers.get("ETag", digest.hexdigest()):
            raise ServiceError(f"{path} was damaged on the way. Download it again.")

    def _send(self, method: str, path: str, *, stream: bool = False, **parts: Any) -> httpx.Response:
        for last in self._tries():
            try:
                response = self.http.send(self.http.build_request(method, path, **parts), stream=stream)
            except httpx.TransportError as error:
                if last:
                    raise self._unreachable(error) from None
                continue
            self.answered = True
            if response.is_success:
                return response
            response.read()
            if response.status_code not in PASSING:
                break
        try:
            raise ServiceError.of(Problem.model_validate_json(response.content))
        except ValidationError:
            said = f"{response.status_code} {response.reason_phrase}"
            raise ServiceError(f"{response.url} answered {said}. Is it a Tempoloom service?") from None

    def _tries(self) -> Iterator[bool]:
        """Pause ever longer between tries, and say of each whether it is the last.

        A service that has answered before may be restarting. One that never did is likely a wrong address.
        """
        waited, pause = 0.0, 0.2
        while waited < (self.patience if self.answered else min(self.patience, FIRST_CONTACT_SECONDS)):
            yield False
            time.sleep(pause)
            waited, pause = waited + pause, min(2 * pause, 5)
        yield True

    def _unreachable(self, error: httpx.TransportError) -> ServiceError:
        return ServiceError(
            f"No answer from {self.http.base_url} ({error or type(error).__name__}). "
            "Check the address, or start a service with `tempoloom serve`."
        )
