"""Which named zone a column of dates is in: by its type, by the names in it, or by its offsets."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl

from tempoloom.models.errors import BadFile
from tempoloom.models.files.infer.dates import REGION, TIME_OF_DAY
from tempoloom.models.files.table import applied, examples, spread
from tempoloom.models.files.wall_clock import offsets_at
from tempoloom.models.layout import Clock, is_zone

NAMED: dict[str, dict[str, float]] = {
    "America/New_York": {"EST": -5, "EDT": -4},
    "America/Chicago": {"CST": -6, "CDT": -5},
    "America/Denver": {"MST": -7, "MDT": -6},
    "America/Los_Angeles": {"PST": -8, "PDT": -7},
    "Europe/Berlin": {"CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2},
    "Europe/London": {"BST": 1},
    "Europe/Lisbon": {"WET": 0, "WEST": 1},
    "Europe/Athens": {"EET": 2, "EEST": 3},
    "Europe/Moscow": {"MSK": 3},
    "America/Halifax": {"AST": -4, "ADT": -3},
    "America/St_Johns": {"NST": -3.5, "NDT": -2.5},
    "America/Anchorage": {"AKST": -9, "AKDT": -8},
    "Pacific/Honolulu": {"HST": -10},
    "America/Sao_Paulo": {"BRT": -3, "BRST": -2},
    "Australia/Sydney": {"AEST": 10, "AEDT": 11},
    "Australia/Adelaide": {"ACST": 9.5, "ACDT": 10.5},
    "Australia/Perth": {"AWST": 8},
    "Pacific/Auckland": {"NZST": 12, "NZDT": 13},
    "Asia/Tokyo": {"JST": 9},
    "Asia/Seoul": {"KST": 9},
    "Asia/Hong_Kong": {"HKT": 8},
    "Asia/Singapore": {"SGT": 8},
    "Asia/Jakarta": {"WIB": 7},
    "Asia/Karachi": {"PKT": 5},
    "Africa/Johannesburg": {"SAST": 2},
    "Africa/Lagos": {"WAT": 1},
    "Africa/Nairobi": {"EAT": 3},
}
"""The usual meaning of each abbreviation, in hours. IST has none: it is India's, Ireland's or Israel's."""
ZONE_OF = {name: zone for zone, names in NAMED.items() for name in names}
ALL_YEAR = {f" {name[0]}T": f" {ZONE_OF[name]}" for name in ("EST", "CST", "MST", "PST")}
"""ET is EST or EDT, whichever holds on its date."""
FIRST_NAMES = "[ECMP][SD]T|CES?T|UTC|GMT"
"""All that the reader's first two editions knew."""
LIKELY = [
    *NAMED,
    *["America/Mexico_City", "America/Santiago", "America/Asuncion", "America/Havana", "Atlantic/Azores"],
    *["Africa/Cairo", "Africa/Casablanca", "Asia/Jerusalem", "Asia/Beirut", "Asia/Amman", "Asia/Tehran"],
    "Europe/Istanbul",
]
"""One zone for each of the common sets of clock changes. Of those that fit equally well, the first wins."""
NAME = rf"{REGION}|[A-Z]{{1,4}}T|UTC|MSK|WIB|MES?Z"
AFTER_HOURS = r":\d\d(?:[.,]\d+)?(?:\s?[AaPp][Mm])? "
COMMENT = r"([-+]\d\d:?\d\d|Z|UTC|GMT)\s*(?:\([^()]*\)|\[[^\[\]]*\]|\s(?:" + NAME + r")|[A-Z]{1,4}T)$"
MOST_MOMENTS = 20_000
"""On which each zone is tried. More would notice rarer offsets, and take longer."""


class Written(NamedTuple):
    """How most dates name their zone, apart from any offset."""

    name: str = ""
    form: str = ""
    """With {offset} and {name} in their places."""

    @property
    def zone(self) -> str:
        return ZONE_OF.get(self.name, self.name)


def as_offsets(text: pl.Series, time_zone: str = "") -> pl.Series:
    """Each date with an offset in place of its zone's abbreviation, and without any name after an offset."""
    offsets = _abbreviations(time_zone)
    time = pl.first().str.replace(COMMENT, "${1}")
    time = time.str.replace(rf"([0-9mM]) ({'|'.join(offsets)})\b", "${1} \0${2}\0")
    time = time.str.replace(f"([0-9mM])({'|'.join(ALL_YEAR)})$", "${1}\0${2}\0")
    spelt = {f"\0{name}\0": meaning for name, meaning in (offsets | ALL_YEAR).items()}
    return applied(time.str.replace_many(spelt), text)


def _abbreviations(time_zone: str) -> dict[str, str]:
    """The offset of each. Those of `time_zone` have the meaning that they last had there."""
    minutes = {name: round(60 * hours) for names in NAMED.values() for name, hours in names.items()}
    found = {name: f"{'-' if m < 0 else '+'}{abs(m) // 60:02}{abs(m) % 60:02}" for name, m in minutes.items()}
    if time_zone:
        seasons = pl.Series(np.arange(0, 2**31, 10**7) * 1000).cast(pl.Datetime("ms", "UTC"))
        shown = seasons.dt.convert_time_zone(time_zone).dt.to_string("%Z %z")
        found |= dict(
            map(str.split, shown.filter(shown.str.contains("^[A-Z]") & ~shown.str.contains("UTC|GMT")))
        )
    return found


def refuse_unknown_names(text: pl.Series) -> None:
    """Raise BadFile if most dates have an abbreviation that `as_offsets` has left."""
    names = examples(text, 200).str.extract(rf"{AFTER_HOURS}([A-Z]{{1,4}}T)\b").replace("GMT", None)
    if 2 * names.count() > len(names):
        raise BadFile(
            f"Column {text.name!r} has times in {names.drop_nulls().mode().min()!s}, which names no one "
            "zone. Set time_zone to one that uses it, such as Asia/Kolkata for IST.",
            field="time_zone",
        )


def written(text: pl.Series, time_zone: str = "") -> Written:
    """The commonest name, if most of these dates have one."""
    known, found = _abbreviations(time_zone), Counter[Written]()
    named = 0
    for value in (values := examples(text, 200)):
        if not (clock := TIME_OF_DAY.search(value)):
            continue
        rest = re.match(rf"( ?[(\[]?)({NAME})\b([)\]]?)", value[clock.end() :])
        named += bool(rest) or (clock["zone"] or "").strip() == "GMT"
        if rest and (rest[2] in known or ("/" in rest[2] and is_zone(rest[2]))):
            before = "{offset}" + rest[1] if clock["zone"] else ""
            found[Written(rest[2], before + "{name}" + rest[3])] += 1
    return found.most_common(1)[0][0] if found and 2 * named > len(values) else Written()


def fitting(seconds: pl.Series, offsets: pl.Series, likely: str, *, others: bool) -> str:
    """The zone in which most times have the offsets that they are written with, or "".

    The `likely` one must fit as well as any one offset. One of the `others` must get half of the times right
    which the commonest offset gets wrong.
    """
    rows = pl.DataFrame({"at": seconds // 900 * 900, "offset": offsets}).drop_nulls()
    if rows.is_empty() or not (likely or rows["offset"].min() != rows["offset"].max()):
        return ""
    groups = spread(rows.group_by("at", "offset").len().sort("at", "offset"), MOST_MOMENTS)
    at, offset, count = (column.to_numpy().astype(np.int64) for column in groups)
    unusual = count.sum() - max(count[offset == each].sum() for each in np.unique(offset))

    def misses(zone: str) -> int:
        return int(count[offsets_at(at, zone) != offset].sum())

    best = min([likely] * bool(likely) + LIKELY * bool(others and unusual), key=misses, default="")
    if best and 2 * misses(best) < min(count.sum(), 2 * unusual + 1 if best == likely else unusual):
        return best
    return ""


def respelt(clock: Clock, name: Written, *, follows: bool) -> Clock:
    """The clock with its zone written as the dates name it, and by directives if it `follows` the date."""
    offset, abbreviation = clock.zone, name.name
    if follows:
        sign = re.search(r"[-+]\d\d?(:?)(\d\d)?", offset)
        directive = "%:z" if not sign or sign[1] else "%z" if sign[2] else "%:::z"
        offset = offset.replace(sign[0], directive).removesuffix(" UTC") if sign else directive
        abbreviation = clock.time_zone if "/" in name.name else "%Z"
    same = not follows or name.zone == clock.time_zone or name.name in _abbreviations(clock.time_zone)
    zone = name.form.format(offset=offset, name=abbreviation) if name.name and same else offset
    before, _, after = (clock.pattern or "").rpartition(clock.zone)
    return clock.model_copy(update={"zone": zone, "pattern": before + zone + after})
