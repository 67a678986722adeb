"""What identifying data looks like in a piece of text."""

import re

import polars as pl

GIVEN_NAMES = frozenset(
    """
    aaron adam ahmed aisha alan albert alejandro alex alexander ali alice amanda amelia amir amy ana andrea
    andreas andrew angela ann anna anne anthony antonio arjun arthur ashley barbara ben benjamin betty bob
    brenda brian bruno carl carla carlos carmen carol caroline catherine charles charlie chen chloe chris
    christine christopher claire clara claudia cynthia dan dana daniel dave david deborah dennis diana diego
    dmitri donald donna dorothy edward elena elizabeth ella emily emma eric erik erin eva fatima felix
    fiona francesco francois fred gabriel gary george giovanni giulia giuseppe greg hannah hans
    harry hassan heidi helen henry hiroshi hugo ian ibrahim igor ines ingrid irene isabel isabella ivan jack
    jacob james jane janet jason javier jean jeff jeffrey jennifer jessica jim joan joao joe johan john
    jonathan jorge jose joseph joshua juan judy julia julie karen karl kate katherine kenji kenneth kevin
    kimberly klaus kwame lars laura lena leo liam linda lisa luca lucas lucia lucy luis luke manuel marco
    margaret maria marie mario marta martha martin mary matthew maya mehmet mei melissa mia michael
    michelle miguel mike mohamed mohammed muhammad nancy natalia nicholas nicole nina noah nora olga oliver
    olivia omar oscar pablo pamela patricia patrick paul paula pedro peter philip pierre priya rachel rahul
    raj ravi rebecca richard robert ronald rosa ruth ryan sam samuel sandra sara sarah scott sergei sharon
    simon sofia sophia sophie stefan stephanie stephen steve steven susan sven thomas tim timothy tom
    victor walter wei wendy william yuki yusuf zoe
    """.split()  # noqa: SIM905
)

DATE = r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T][\d:.+Z-]+)?$"
READING = (
    r"^(?<sign>-)?(?:(?<days>[0-9]{1,4}) days?,? ?)?(?:(?<hours>[0-9]{1,4}):(?<minutes>[0-5][0-9])"
    r"(?::(?<seconds>[0-5][0-9])(?:\.(?<fraction>[0-9]{1,9}))?)?(?<half> ?[AaPp][Mm])?)?$"
)
"""A time of day, or a duration."""
COMPACT_DATE = r"^(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?$"
_BAND = r"^\d*00 ?- ?\d*(00|99)$"
_STREETS = "street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard|blvd|way|court|ct|place|square|terrace"
_GIVEN = "|".join(sorted(GIVEN_NAMES))
_SHAPES = {
    "e-mail or web addresses": (
        r"(?i)\S@\S|^@\w|://|\bwww\.|\w\.(com|org|net|edu|gov|io|co\.\w\w)\b|\b\d{1,3}(\.\d{1,3}){3}\b"
        r"|([0-9a-f]{0,4}:){5}|^[0-9a-f]{4}:[0-9a-f:]*:[0-9a-f]*$|([0-9a-f]{2}-){5}|[/\\](home|users)[/\\]"
    ),
    "hashes or keys": (
        r"(?i)\b0x[0-9a-f]{8}|^[0-9a-f]*[a-f][0-9a-f]{7,}$|[0-9a-f]{16}|\b[0-9a-f]{8}-[0-9a-f]{4}-"
        r"|\d[a-z]+\d+[a-z]+\d[a-z\d]{3}|[a-z\d]{18}\d|\d[a-z\d]{18}|[a-z\d+/]{16}==?$"
        r"|(?-i:([A-Z][a-z]?[A-Z][a-z]\S*){3})"  # letters that change case too often to be words
    ),
    "phone or account numbers": r"\d{6}|(\d[ ()./-]{0,2}){7}|[*xX•]{4}[ -]?\d{4}",
    "street addresses": (
        rf"(?i)\d\w?,? (\S+ ){{1,4}}({_STREETS})\b|\d,? (rue|avenue|via|calle) "
        r"|\b(rue|via|calle|rua) \D+\d|(stra(ss|ß)e|str\.|weg|platz|gatan|straat) \d|\bp\.?o\.? box"
        r"|(?-i:\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}\b)"  # a British postcode, which is one street's
    ),
    "names of people": (
        rf"(?i:^({_GIVEN})([ ._]\p{{L}}|\d*$)|, ({_GIVEN})$)|\b(?i:{_GIVEN}) \p{{Lu}}"
        r"|\b(Mr|Mrs|Ms|Dr|Prof)\.? \p{Lu}|^\p{Lu}\. ?\p{Lu}\p{Ll}"
    ),
    "free text": r"(\S+\s+){6}\S|(\S+\s+){2}\S+[.!?]$|\n",
}
_LONGEST_CATEGORY = 80


def resemblance(texts: pl.Series) -> pl.Series:
    """For each text, the kind of identifying data that it looks like, or null."""
    text = pl.first()
    kinds = [pl.when(text.str.contains(shape)).then(pl.lit(kind)) for kind, shape in _SHAPES.items()]
    long = pl.when(text.str.len_chars() > _LONGEST_CATEGORY).then(pl.lit("free text"))
    harmless = text.str.contains(f"{DATE}|{_BAND}")
    return texts.to_frame().select(pl.when(~harmless).then(pl.coalesce(*kinds, long))).to_series()


def telling(ids: pl.Series) -> set[str]:
    """The ids that are too long to match a category by chance, as "A" or "12" might, in lower case."""
    return set(ids.filter(ids.str.len_chars() > 2).str.to_lowercase())


def mention(texts: pl.Series, ids: set[str]) -> pl.Series:
    """Which texts are one of some `telling` ids, or have one among their words."""
    lower = texts.str.to_lowercase()
    found = [text in ids or not ids.isdisjoint(re.findall(r"[\w@.-]*\w", text)) for text in lower]
    return pl.Series(found, dtype=pl.Boolean)
