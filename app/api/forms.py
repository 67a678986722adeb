"""What the creating calls take, and how it is read from a multipart form or JSON."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args, get_origin

import pydantic_core
from anyio import to_thread
from pydantic import ConfigDict, Field, InstanceOf, WithJsonSchema, model_validator
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import FormParser, MultiPartException, MultiPartParser
from starlette.requests import Request

from tempoloom.app.api.schemas import Format
from tempoloom.app.config import INPUTS, MAX_BYTES, Config
from tempoloom.models.errors import BadOption, TooLarge
from tempoloom.models.options.base import Options, suggestion
from tempoloom.models.options.comparing import CHECKS_BYTES, CheckOptions, CompareOptions, SyntheticOptions
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.generating import FitOptions, SampleOptions
from tempoloom.models.options.reading import ReadOptions
from tempoloom.workers.settings import settings

FIELD_BYTES = 1 << 16
"""Of one field of a form, and of a whole body that has no files."""

Part = TypeVar("Part", bound=Options)
Upload = Annotated[UploadFile, WithJsonSchema({"type": "string", "format": "binary"})]


class Configured(Options):
    """A form whose other fields are filled in from a config before they are checked."""

    model_config = ConfigDict(arbitrary_types_allowed=True)
    example: ClassVar[dict[str, Any]] = {}

    config: Annotated[InstanceOf[Config], WithJsonSchema({"type": ["string", "object"]})] = Field(
        default_factory=Config,
        description="Options as TOML, uploaded or inline, or as a JSON object. Other fields win over it.",
    )


class Form(Configured):
    name: str | None = Field(
        default=None, max_length=200, description="A label. By default, the file's name."
    )

    def exactly_one(self, first: str, second: str) -> None:
        if (getattr(self, first) is None) == (getattr(self, second) is None):
            raise BadOption(f"Give exactly one of {first} and {second}.", field=first)

    def share(self, model: type[Part]) -> Part:
        return model.among(dict(self))


class JobForm(Form):
    webhook: str | None = Field(
        default=None, description="A URL to call when the job ends. The operator must allow its host."
    )


class LogForm(ReadOptions, Form):
    log_field: ClassVar[str] = "file"

    dataset_id: str | None = Field(default=None, description="A log that was uploaded before.")
    nodes: Upload | None = Field(default=None, description="A table of node labels and features.")

    @model_validator(mode="after")
    def _has_log(self) -> Self:
        self.exactly_one(self.log_field, "dataset_id")
        self.config.check_has_nodes(self.nodes or self.dataset_id)
        return self


class DatasetForm(LogForm):
    example: ClassVar = {"dataset_id": "dat_0665c1f3a2b40c7719ae", "undirected": True}

    file: Upload | None = Field(default=None, description="The edge log.")


class ReadingForm(ReadOptions, Configured):
    example: ClassVar = {"undirected": True, "drop": ["memo"]}

    nodes: Upload | None = Field(default=None, description="A node table, in place of the one it has.")
    remove_nodes: bool = Field(default=False, description="Read the log without its node table.")
    forget_missing: bool = Field(
        default=False, description="Let go of names in drop, as_text and label that are no column any more."
    )


class NameForm(Options):
    example: ClassVar = {"name": "For the vendor"}

    name: str = Field(max_length=200, description="A label for lists.")


class GeneratorForm(FitOptions, DatasetForm, JobForm):
    example: ClassVar = {"dataset_id": "dat_0665c1f3a2b40c7719ae", "method": "weave"}


class GeneratorUpload(Form):
    file: Upload = Field(description="A generator, as `tempoloom fit` or a download saved it.")


class Sampling(SampleOptions, CheckOptions, JobForm):
    report: bool = Field(default=True, description="Compare the network with the log.")
    audit: bool = CompareOptions.model_fields["audit"]  # type: ignore[assignment]
    formats: list[Format] = Field(
        default=["csv", "jsonl", "parquet"], min_length=1, description="The downloads to store."
    )

    @model_validator(mode="after")
    def _audit_is_reported(self) -> Self:
        if self.audit and not self.report:
            raise BadOption("An audit is part of the report, so it needs report=true.", field="audit")
        if self.checks and not self.report:
            raise BadOption("Checks are part of the report, so they need report=true.", field="checks")
        return self


class GenerateForm(Sampling, GeneratorForm):
    example: ClassVar = {"dataset_id": "dat_0665c1f3a2b40c7719ae", "seed": 1, "scale": 2}


class NetworkForm(Sampling):
    example: ClassVar = {"generator_id": "gen_0665c1f3a2b4e25d08b7", "seed": 1, "scale": 10}

    generator_id: str | None = Field(default=None, description="A generator that the service has.")
    file: Upload | None = Field(default=None, description="A saved generator.")

    @model_validator(mode="after")
    def _has_generator(self) -> Self:
        self.exactly_one("file", "generator_id")
        return self


class ComparisonForm(SyntheticOptions, CompareOptions, CheckOptions, LogForm, JobForm):
    example: ClassVar = {"dataset_id": "dat_0665c1f3a2b40c7719ae", "network_id": "net_0665c1f3a2b4a81f33c0"}
    log_field = "real"

    real: Upload | None = Field(default=None, description="The real log.")
    synthetic: Upload | None = Field(default=None, description="The synthetic log, from any tool.")
    network_id: str | None = Field(default=None, description="A network that the service made.")

    @model_validator(mode="after")
    def _has_network(self) -> Self:
        self.exactly_one("synthetic", "network_id")
        return self


class EvaluationForm(SyntheticOptions, EvaluateOptions, DatasetForm, JobForm):
    example: ClassVar = {
        "dataset_id": "dat_0665c1f3a2b40c7719ae",
        "scorer": "nat",
        "augment": "weave",
        "runs": 3,
    }

    friends: Upload | None = Field(default=None, description="For ms-hgat: friendships, two users a line.")
    synthetic: Upload | None = Field(default=None, description="Another tool's network, with the real ids.")
    friends_from: str | None = Field(default=None, description="An evaluation whose `friends` to use again.")
    synthetic_from: str | None = Field(
        default=None, description="An evaluation whose `synthetic` to use again, read in the same way."
    )

    @model_validator(mode="after")
    def _has_one_network(self) -> Self:
        if self.augment and (self.synthetic or self.synthetic_from):
            raise BadOption("Give either augment or synthetic, not both.", field="synthetic")
        return self


def filename(upload: UploadFile) -> str:
    return label((upload.filename or "").replace("\\", "/").rpartition("/")[2]) or "upload"


def label(name: str) -> str:
    """A name as it can be stored and shown."""
    return "".join(filter(str.isprintable, name))[:200]


@asynccontextmanager
async def received(request: Request, model: type[Part]) -> AsyncIterator[Part]:
    """Read a request's body. Its files, which have no name on disk, last as long as the block."""
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type == "application/json":
        yield _validated(model, await _configured(model, await _json(request)))
        return
    data = await _form(request, media_type)
    try:
        yield _validated(model, await _configured(model, _fields(data, model)))
    finally:
        await data.close()


def openapi(model: type[Options]) -> dict[str, Any]:
    """The request body that `received` accepts, for a route's `openapi_extra`."""
    schema = model.model_json_schema()
    for field in schema["properties"].values():  # a form has no null: a field is just left out
        field |= field.pop("anyOf", [{}])[0]
        if field.get("default", "") is None:
            del field["default"]
    if "checks" in schema["properties"]:  # a route's extra has no place for definitions to refer to
        schema["properties"]["checks"] |= {"type": ["string", "array"], "items": schema["$defs"].pop("Check")}
    content: dict[str, Any] = {"multipart/form-data": {"schema": schema}}
    plain = {name: field for name, field in schema["properties"].items() if field.get("format") != "binary"}
    if example := getattr(model, "example", None):
        content["application/json"] = {"schema": schema | {"properties": plain}, "example": example}
    return {"requestBody": {"required": True, "content": content}}


async def _configured(model: type[Options], values: dict[str, Any]) -> dict[str, Any]:
    """The fields, with the form's share of the config among them."""
    if issubclass(model, CheckOptions) and (checks := values.get("checks")) is not None:
        checks = await checks.read(CHECKS_BYTES + 1) if isinstance(checks, UploadFile) else checks
        checks = checks.encode() if isinstance(checks, str) else checks  # never the name of a file here
        values = values | {"checks": (await to_thread.run_sync(CheckOptions.of, checks)).checks}
    match values.get("config") if issubclass(model, Configured) else None:
        case None:
            return values
        case UploadFile() as upload:
            config = await to_thread.run_sync(Config.parse, await upload.read(MAX_BYTES + 1))
        case str(text):
            config = Config.parse(text.encode())
        case dict(document):
            config = Config.of(document)
        case _:
            raise BadOption("config must be TOML, as a file or as text, or a JSON object.", field="config")
    if issubclass(model, EvaluationForm):
        for name in config.under(values, ("friends", "synthetic")).keys() - values.keys():
            raise BadOption(f"{name}: the config names a file, so upload that too.", field=name)
    values = config.under(values, model.model_fields.keys() - INPUTS)
    if isinstance(values.get("checks"), str):
        raise BadOption("checks: the config names a file, so upload that too.", field="checks")
    return values | {"config": config}


def _validated(model: type[Part], values: dict[str, Any]) -> Part:
    for name, value in values.items():
        if name not in model.model_fields:
            known = ", ".join(sorted(model.model_fields))
            hint = suggestion(name, model.model_fields)
            raise BadOption(
                f"There is no field {name[:50]!r}.{hint} The fields are {known}.", field=name[:50]
            )
        annotation = model.model_fields[name].annotation
        wants_file = annotation is UploadFile or Upload in get_args(annotation)
        if value is not None and wants_file != isinstance(value, UploadFile):
            advice = f"a file in a multipart form, as with curl -F {name}=@PATH" if wants_file else "no file"
            raise BadOption(f"{name} takes {advice}.", field=name)
    return model.parse(**values)


def _fields(data: FormData, model: type[Options]) -> dict[str, Any]:
    shapes = {name: get_origin(field.annotation) for name, field in model.model_fields.items()}
    values: dict[str, Any] = {}
    for name, value in data.multi_items():
        if not (value.filename or value.size if isinstance(value, UploadFile) else value):
            continue  # a browser sends the inputs that were left empty too
        if shapes.get(name) is list:
            values.setdefault(name, []).append(value)
        elif name in values:
            raise BadOption(f"{name[:50]} is given twice.", field=name[:50])
        elif shapes.get(name) is dict and isinstance(value, str):
            values[name] = _object(name, value)
        else:
            values[name] = value
    return values


def _object(name: str, text: str) -> Any:
    """A form has no nesting, so a field that needs it holds JSON."""
    try:
        return pydantic_core.from_json(text)
    except ValueError as error:
        raise BadOption(f"{name} must be a JSON object: {error}.", field=name) from None


async def _json(request: Request) -> dict[str, Any]:
    try:
        values = pydantic_core.from_json(b"".join([chunk async for chunk in _body(request, FIELD_BYTES)]))
    except ValueError as error:
        raise HTTPException(400, f"The body is not JSON: {error}.") from None
    if not isinstance(values, dict):
        raise HTTPException(400, "The body must be a JSON object.")
    return values


class _WholeForm(MultiPartParser):
    """Starlette's parser would take a form that breaks off for a whole one with a shorter file."""

    ended = False

    def on_end(self) -> None:
        self.ended = True


async def _form(request: Request, media_type: str) -> FormData:
    try:
        if media_type in ("application/x-www-form-urlencoded", ""):
            return await FormParser(request.headers, _body(request, FIELD_BYTES)).parse()
        if media_type != "multipart/form-data":
            raise HTTPException(415, "Send multipart/form-data, as with curl -F, or application/json.")
        body = _body(request, settings().max_bytes + FIELD_BYTES)
        parser = _WholeForm(request.headers, body, max_files=8, max_part_size=FIELD_BYTES)
        data = await parser.parse()
    except MultiPartException as error:
        raise HTTPException(400, f"The form cannot be read. {error.message}") from None
    if not parser.ended:
        await data.close()
        raise HTTPException(400, "The form breaks off before its end.")
    return data


async def _body(request: Request, limit: int) -> AsyncGenerator[bytes, None]:
    """The body, refused before it is read if it says that it is too long, and as soon as it proves to be."""
    refusal = TooLarge(
        f"A request may have {settings().max_bytes:,} bytes of files (TEMPOLOOM_MAX_BYTES), "
        f"and {FIELD_BYTES:,} bytes if it has none."
    )
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    async for chunk in request.stream():
        if (limit := limit - len(chunk)) < 0:
            raise refusal
        yield chunk
