"""Turning a template, or an error, into a page."""

from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.exceptions import HTTPException

from tempoloom.app import example
from tempoloom.app.api import access, forms
from tempoloom.app.terminal import skipped
from tempoloom.models import VERSION
from tempoloom.models.errors import TempoloomError
from tempoloom.models.scorers.tasks import SCORERS, TASKS

POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
HELP = {
    name: field.description
    for model in (forms.EvaluationForm, forms.ComparisonForm, forms.GenerateForm)
    for name, field in model.model_fields.items()
}

TEMPLATES = Environment(
    loader=PackageLoader("tempoloom.app.pages"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals.update(
    version=VERSION, example=example.NAME, help=HELP, scorers=SCORERS, tasks=TASKS, zip=zip
)
TEMPLATES.filters.update(grouped="{:,}".format, skipped=skipped)


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    signed_in = access.needs_keys(request) and status != 401
    text = TEMPLATES.get_template(template).render(path=request.url.path, signed_in=signed_in, **values)
    return HTMLResponse(text, status, {"Content-Security-Policy": POLICY, "Cache-Control": "no-store"})


class PageRoute(APIRoute):
    """A route whose errors are pages too. A missing key gets the sign-in form."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handler(request: Request) -> Response:
            try:
                return await handle(request)
            except HTTPException as error:
                template = "sign_in.html" if error.status_code == 401 else "error.html"
                return page(request, template, error.status_code, message=error.detail)
            except TempoloomError as error:
                return page(request, "error.html", error.status, message=str(error))

        return handler
