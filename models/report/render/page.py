"""The templates of the report's page, and the styles that other pages share with it."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from tempoloom.models.report.render import charts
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
