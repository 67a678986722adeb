"""What the pages call each option, and messages that name an option in those words."""

import re

from tempoloom.app.pages.options import describe
from tempoloom.models.options.evaluating import EvaluateOptions
from tempoloom.models.options.generating import SampleOptions

LABELS = {
    name: about.label for model in (SampleOptions, EvaluateOptions) for name, about in describe(model).items()
} | {
    "as_text": "Read as text",
    "audit": "Audit",
    "augment": "Synthetic data",
    "bipartite": "Sides",
    "cascades": "Rows",
    "checks": "Your own checks",
    "columns": "Role",
    "decimal_comma": "Decimal mark",
    "drop": "Leave out",
    "encoding": "Encoding",
    "epsilon": "Differential privacy, ε",
    "exact_columns": "Only the config's columns",
    "formats": "Downloads",
    "friends": "Friendships",
    "header": "Header",
    "hours": "Hours",
    "id_style": "Ids",
    "inject": "Inject anomalies",
    "keep_ids": "Keep ids",
    "keep_values": "Keep real values",
    "key": "API key",
    "label": "Label",
    "list_separator": "Between several targets",
    "method": "Method",
    "name": "Name",
    "node_columns": "Role",
    "node_header": "Node table's first row",
    "node_id": "Node id column",
    "nodes": "Node table",
    "protect": "What ε hides",
    "public": "Public things",
    "remove_nodes": "Remove the node table",
    "same_ids": "Same ids",
    "scorer": "Model",
    "separator": "Separator",
    "sheet": "Sheet",
    "skip_lines": "Lines to skip",
    "source": "Source",
    "synthetic": "Network file",
    "synthetic_decimal_comma": "Its decimal mark",
    "synthetic_encoding": "Its encoding",
    "synthetic_header": "Its header",
    "synthetic_hours": "Its hours",
    "synthetic_list_separator": "Between its targets",
    "synthetic_separator": "Its separator",
    "synthetic_sheet": "Its sheet",
    "synthetic_skip_lines": "Its lines to skip",
    "synthetic_source": "Its source column",
    "synthetic_target": "Its target column",
    "synthetic_time": "Its time column",
    "synthetic_time_format": "Its time format",
    "target": "Target",
    "task": "Task",
    "time": "Time",
    "time_format": "Time format",
    "time_zone": "Time zone",
    "undirected": "Direction",
    "webhook": "Webhook",
}
"""Of the controls, by the names that the API gives their fields."""

_NAME = rf"(?:{'|'.join(sorted(LABELS, key=len, reverse=True))})\b"
_MENTION = re.compile(
    r"""(?P<quoted>(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"))"""
    rf"|(?P<aside> \(--{_NAME}\)|(?<=\w) to true or false)"
    rf"|\(see {_NAME}(?:, {_NAME})*\)|(?:(?<=\b[Ss]et )|--){_NAME}"
    rf"|\b(?=(?!node_id)[a-z]+_|epsilon|oversample){_NAME}"
)
"""A quoted name is the user's. Elsewhere a word such as `time` or `node_id` may be too, or just a word."""


def in_page_words(message: str, field: str | None = None) -> str:
    """The message with each control's label in place of its flag or field. `field` is the one at fault."""

    def labelled(found: re.Match[str]) -> str:
        if found["quoted"] or found["aside"]:
            return found["quoted"] or ""
        return re.sub(rf"(?:--)?\b({_NAME})", lambda name: f"“{LABELS[name[1]]}”", found[0])

    if field in LABELS and re.match(rf"{field}[: ]", message):
        return f"“{LABELS[field]}”{in_page_words(message.removeprefix(field))}"
    return _MENTION.sub(labelled, message)
