"""What a generator holds, and who may have it, for a terminal or a page."""

from tempoloom.models.attributes.screen import ColumnNote
from tempoloom.models.guarantee import Guarantee
from tempoloom.models.options.generating import FitOptions
from tempoloom.models.options.methods import title_of
from tempoloom.models.report.composition import Spent
from tempoloom.models.report.sharing import advise_private

GUARD = "Guard it as you do the log."
REVEALS = "reveals about as much as its networks do."


def contents(
    options: FitOptions,
    notes: list[ColumnNote],
    guarantee: Guarantee | None,
    spent: Spent | None,
    *,
    holds_log: bool,
    with_ids: bool,
) -> str:
    kept = [note.name for note in notes if note.screened_kept]
    if guarantee:
        return advise_private(guarantee, kept, spent).headline
    if holds_log:
        return f"A {title_of(options.method)} generator contains the log itself. {GUARD}"
    declared = f"what was declared public ({', '.join(options.public)})"
    if real := ["the real ids"] * with_ids + [f"real values of {', '.join(kept)}"] * bool(kept):
        beyond = f"Beyond {declared}, it" if options.public else "It"
        return f"{beyond} holds no real pair or event, but it has {' and '.join(real)}. {GUARD}"
    if options.public:
        return f"It holds {declared}, and no hidden pair, event or id. It {REVEALS}"
    return f"It holds no real pair, event or id, and {REVEALS}"
