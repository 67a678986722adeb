"""What a list says of a resource. The pages show these words, and a search looks through the same."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from tempoloom.app.api import schemas
from tempoloom.models.errors import BadOption
from tempoloom.models.generators.outline import WORDS, split_duration
from tempoloom.models.options.generating import FitOptions, SampleOptions
from tempoloom.models.options.methods import title_of
from tempoloom.models.report.sharing import TITLES
from tempoloom.models.report.wording import show
from tempoloom.models.scorers.tasks import SCORERS, TASKS

TONES = {"share": "good", "helped": "good", "keep": "bad", "hurt": "bad", "no measurable change": ""}
"""Any other advice or verdict leaves a doubt."""


class Brief(NamedTuple):
    about: str
    size: str = ""
    outcome: str = ""
    """The advice or the verdict."""
    tone: str = ""
    figures: str = ""


def brief(item: schemas.Resource, fittings: Mapping[str, FitOptions]) -> Brief:
    """`fittings` has the options of each network's generator, by its id."""
    match item:
        case schemas.Dataset(inspection=seen):
            return Brief(
                f"{seen.events:,} events, {seen.nodes:,} nodes", "A corrected copy" * bool(item.dataset_id)
            )
        case schemas.Generator():
            size = "" if item.events is None else f"From {item.events:,} events"
            return Brief(", ".join([*_fitting(item.options), *["uploaded"] * (not item.dataset_id)]), size)
        case schemas.Network():
            about = ", ".join([*_fitting(fittings[item.generator_id]), *_sampling(item.options)])
            return _judged(item, about, "" if item.events is None else f"{item.events:,} events")
        case schemas.Comparison():
            return _judged(
                item,
                "A network made here" if item.network_id else "An uploaded network",
                item.synthetic_file or "",
            )
    assert isinstance(item, schemas.Evaluation)
    return _studied(item)


def mentions(item: schemas.Resource, fittings: Mapping[str, FitOptions], query: str) -> bool:
    """Whether each word is in its brief, or in the API's own name for something there."""
    said = brief(item, fittings)._replace(tone="")
    options = (
        fittings[item.generator_id] if isinstance(item, schemas.Network) else getattr(item, "options", None)
    )
    names = [getattr(options, name, None) for name in ("method", "scorer", "augment", "seed")]
    words = [item.name, item.state, *said, *names, getattr(item, "advice", None)]
    text = " ".join(str(each) for each in words if each is not None).casefold()
    return all(word.strip(".,") in text for word in query.casefold().split())


def _fitting(options: FitOptions) -> Iterator[str]:
    yield title_of(options.method)
    if options.epsilon:
        yield f"private at ε = {options.epsilon:g}"
    if options.public:
        yield f"{' and '.join(options.public)} public"


def _sampling(options: SampleOptions) -> Iterator[str]:
    if options.scale != 1:
        yield f"scale {options.scale:g}"
    if options.duration:
        yield f"for {_in_words(options.duration)}"
    if options.start:
        yield f"from {options.start}"
    if options.until:
        yield f"until {options.until}"
    if options.after:
        yield f"only after {options.after}"
    if options.hub_growth:
        yield f"hub growth {options.hub_growth:g}"
    if options.oversample != 1:
        yield f"oversample {options.oversample:g}"
    if options.effort != "full":
        yield options.effort
    if options.keep_ids:
        yield "real ids"
    yield f"seed {options.seed}"


def _in_words(duration: str) -> str:
    with suppress(BadOption, KeyError):
        amount, unit = split_duration(duration)
        return f"{float(amount):.12g} {WORDS[unit]}{'s' * (amount != 1)}"
    return duration


def _judged(item: schemas.Judged, about: str, size: str) -> Brief:
    figures = ", ".join(_figures(item))
    if item.advice is None:
        return Brief(about, size, figures=figures or "".join(item.headlines[:1]))
    return Brief(about, size, TITLES[item.advice], TONES.get(item.advice, "warn"), figures)


def _figures(item: schemas.Judged) -> Iterator[str]:
    if item.closeness:
        yield item.closeness
    if item.right is not None:
        yield f"{show(item.right, 'share')} of answers right"
    if item.error is not None:
        yield f"error {item.error:.3f}"
    if failed := sum(not check.passed for check in item.checks):
        yield f"{failed} of {len(item.checks)} checks failed"
    elif item.checks:
        yield "checks passed"


def _studied(item: schemas.Evaluation) -> Brief:
    options, scorer = item.options, SCORERS[item.options.scorer]
    added = title_of(options.augment) if options.augment else item.synthetic_file
    about = f"{scorer.title}, {TASKS[options.task or scorer.tasks[0]]}" + f", with {added}" * bool(added)
    runs = f"{options.runs} run{'s' * (options.runs > 1)}"
    if item.verdict is None:
        return Brief(about, runs, figures=_line(item, "Real: "))
    why = _line(item, "Verdict: ").partition(". ")[2]
    return Brief(about, runs, item.verdict.capitalize(), TONES.get(item.verdict, "warn"), why)


def _line(item: schemas.Evaluation, start: str) -> str:
    return next((line for line in item.headlines if line.startswith(start)), "")
