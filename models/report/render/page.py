"""The report as one HTML page."""

from html import escape

from jinja2 import Environment, PackageLoader, StrictUndefined

from tempoloom.models.report.render import charts
from tempoloom.models.report.report import Report
from tempoloom.models.report.wording import show

TEMPLATES = Environment(
    loader=PackageLoader("tempoloom.models.report.render"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["charts"] = charts
TEMPLATES.filters["show"] = show


def stylesheet() -> str:
    """The base styles, which every page of Tempoloom shares."""
    return TEMPLATES.get_template("style.css").render()


def render(report: Report) -> str:
    return TEMPLATES.get_template("report.html").render(report=report)


def framed(page: str) -> str:
    """A page for a notebook cell, where its styles must not reach the notebook."""
    style = "width:100%;height:48rem;border:0"
    return f'<iframe title="Tempoloom" sandbox style="{style}" srcdoc="{escape(page)}"></iframe>'
