"""Standard vocabularies, whose values are the same in everyone's tables: ISO's lists, and the calendar."""

import calendar
import gettext
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import Any, NamedTuple

import pycountry

from tempoloom.models.privacy.headings import promises_key, words_of

LANGUAGES = ("de", "es", "fr", "it", "nl", "pt")
"""Those in which names are known, beside English."""
MOST, NEARLY_ALL = 0.75, 0.95
"""The shares of a column's values that must be on a list. Real tables have an EIRE or an Unspecified."""
BEYOND_CHANCE = 8
"""So many brief codes are not all on a list by chance. Over a third of all initials are a country's code."""


class Standard(NamedTuple):
    headings: str
    """Words that announce it."""
    values: Callable[[], Iterable[str]]
    by_heading_only: bool = False
    """Whether the list is so long that any names might be on it."""


def _spellings(records: Iterable[Any], domain: str) -> list[str]:
    """Each record's codes and names, also without what follows a comma or a bracket."""
    fields = [dict(record) for record in records]
    codes = [each[key] for each in fields for key in ("alpha_2", "alpha_3") if key in each]
    names = [each[key] for each in fields for key in ("name", "common_name", "official_name") if key in each]
    catalogues = [gettext.translation(domain, pycountry.LOCALES_DIR, [each]) for each in LANGUAGES]
    names += [catalogue.gettext(name) for catalogue in catalogues for name in names]
    return [*codes, *names, *(re.split(r"[,(]", name)[0] for name in names)]


def _currencies() -> list[str]:
    last_words = [each.name.split()[-1] for each in pycountry.currencies]  # people write Yen and Rupee
    return [*_spellings(pycountry.currencies, "iso4217"), *last_words]


def _languages() -> list[str]:
    return _spellings((each for each in pycountry.languages if hasattr(each, "alpha_2")), "iso639-3")


def _states() -> list[str]:
    return [text for each in pycountry.subdivisions for text in (each.name, each.code, each.code[3:])]


STANDARDS = {
    "months and weekdays": Standard(
        "month day weekday",
        lambda: [*calendar.month_name, *calendar.month_abbr, *calendar.day_name, *calendar.day_abbr],
    ),
    "countries": Standard(
        "country nation nationality citizenship land pays pais market",
        lambda: [*_spellings(pycountry.countries, "iso3166-1"), "UK", "EU"],
    ),
    "currencies": Standard("currency ccy cur curr waehrung währung devise moneda", _currencies),
    "languages": Standard("language lang locale sprache langue idioma", _languages),
    "states and provinces": Standard("state province canton bundesland", _states, by_heading_only=True),
}


def standard_of(values: Collection[str], heading: str) -> str | None:
    """The standard vocabulary that a column's distinct values are from, if there is one."""
    folded, words = [_folded(value) for value in values], set(words_of(heading))
    codes = 2 * sum(len(value) <= 3 for value in values) > len(folded)
    numbered = sum(not value.isalpha() for value in folded) > len(folded) / 2  # ids need no list loaded
    for name, standard in STANDARDS.items() if folded and not promises_key(heading) else ():
        announced = not words.isdisjoint(standard.headings.split())
        few = len(folded) < (BEYOND_CHANCE if codes and name != "currencies" else 2)
        if announced or not (few or numbered or standard.by_heading_only):
            share = sum(value in _listed(name) for value in folded) / len(folded)
            if share >= (NEARLY_ALL if codes and not announced else MOST):
                return name
    return None


def is_listed(text: str, standard: str) -> bool:
    return _folded(text) in _listed(standard)


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset(map(_folded, set(STANDARDS[name].values()))) - {""}


def _folded(text: str) -> str:
    """Without accents, case and punctuation. A locale such as en-GB counts as its language."""
    text = re.sub(r"^([a-z]{2})[-_][A-Z]{2}$", r"\1", text)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text))).casefold()
