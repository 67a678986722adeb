"""Turning a template, or an error, into a page."""

from typing import Any

from fastapi import Request
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from tempoloom.app import columns, example
from tempoloom.app.api import access, briefs, forms, schemas
from tempoloom.app.contents import contents
from tempoloom.app.pages.options import describe, duration_field
from tempoloom.app.pages.wording import LABELS, in_page_words
from tempoloom.app.terminal import skipped
from tempoloom.models import VERSION
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.generating import SampleOptions
from tempoloom.models.options.methods import DEFAULT, OPTIONAL, Method, find_method, installed
from tempoloom.models.schema import MEANINGS
from tempoloom.models.scorers.tasks import SCORERS, TASKS
from tempoloom.workers.settings import settings

POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
HELP = {
    name: field.description
    for model in (forms.ReadingForm, forms.EvaluationForm, forms.ComparisonForm, forms.GenerateForm)
    for name, field in model.model_fields.items()
}


def phrases(reading: schemas.Reading) -> list[str]:
    """What the user chose of a reading, as in "undirected" and "without memo"."""
    given = reading.options.model_dump(exclude_defaults=True)
    kind = [name for name in ("undirected", "bipartite") if given.pop(name, False)]
    dropped = given.pop("drop", [])
    described = [given.pop(name, None) for name in ("columns", "node_columns", "exact_columns")]
    return [
        *kind,
        *[f"without {', '.join(dropped)}"] * bool(dropped),
        *[f"with the node table {reading.node_table}"] * bool(reading.node_table),
        *["with stated roles"] * any(described),
        *(
            f"{LABELS[name].lower()}: {', '.join(value) if isinstance(value, list) else value}"
            for name, value in given.items()
        ),
    ]


def sentence(words: str) -> str:
    return words and f"{words[0].upper()}{words[1:]}."


def taking(methods: list[Method], option: str) -> list[str]:
    """The names of the methods that take an option."""
    return [method.name for method in methods if option in method.options]


TEMPLATES = Environment(
    loader=PackageLoader("tempoloom.app.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(
    version=VERSION,
    example=example.NAME,
    help=HELP,
    labels=LABELS,
    describe=describe,
    contents=contents,
    brief=briefs.brief,
    duration_field=duration_field,
    sampling_options=describe(SampleOptions),
    evaluating_options=describe(EvaluateOptions),
    installed=installed,
    find_method=find_method,
    default_method=DEFAULT.name,
    optional=OPTIONAL,
    scorers=SCORERS,
    tasks=TASKS,
    meanings=MEANINGS,
    columns=columns,
    zip=zip,
)
TEMPLATES.filters.update(
    grouped="{:,}".format,
    skipped=skipped,
    phrases=phrases,
    in_page_words=in_page_words,
    sentence=sentence,
    taking=taking,
)


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    signed_in = access.needs_keys(request) and status != 401
    text = TEMPLATES.get_template(template).render(
        path=request.url.path, signed_in=signed_in, limits=settings(), **values
    )
    return HTMLResponse(text, status, {"Content-Security-Policy": POLICY, "Cache-Control": "no-store"})


def error_page(request: Request, status: int, message: str) -> HTMLResponse:
    """A missing key gets the sign-in form."""
    return page(request, "sign_in.html" if status == 401 else "error.html", status, message=message)
