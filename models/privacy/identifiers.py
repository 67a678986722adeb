"""What identifying data looks like: in a column's name, and in a piece of text."""

import re

import polars as pl


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


KEYS = _words("id ids uid uuid guid key hash txid txhash rowid ref reference serial token")
COUNTERS = _words("no nr num number index idx row seq")
CONTACTS = _words(
    "email mail phone telephone tel mobile msisdn fax address addr street ip mac url account acct iban "
    "card pan ssn passport imei imsi plate wallet zip zipcode postcode postal password host hostname "
    "dob birth birthdate birthday adresse direccion indirizzo telefon telefono 地址 电话"
)
PEOPLE = _words(
    "name names surname firstname lastname fullname username nickname login handle user person customer "
    "client patient employee manager supervisor approver reviewer author owner holder assignee agent "
    "operator clerk cashier teller driver doctor contact sender recipient payer payee beneficiary cc bcc by "
    "rep handler salesperson creator officer analyst nurse physician teacher buyer seller caller callee "
    "counterparty requester reporter signer nom prenom nombre apellido nome cognome naam vorname "
    "nachname 姓名"
)
PROSE = _words("body comment comments content description memo message note notes remark subject text")
PROPER = _words(
    "brand city company computer employer firm machine merchant org organisation organization project server "
    "supplier tenant town vendor workspace workstation"
)
"""Whose values are names, even where they are common words."""
THINGS = _words(
    "action activity bank brand browser category channel city class country currency day department dept "
    "event genre group item kind method mode month plan product protocol reason region role service state "
    "status team type"
)
"""Whose names identify nobody: `department_name` is a category."""
QUANTITIES = _words(
    "amount amt balance bytes cost count duration fee price quantity revenue salary size sum total value "
    "volume"
)
_QUALIFIERS = COUNTERS | _words(
    "code id line first last middle given family full short home work from to src dst source target orig "
    "dest old new primary secondary hashed masked raw en de fr es a b x y"
)
"""They say which one is meant, and not what it is."""
_TELLING_ANYWHERE = _words("name surname email phone address iban ssn passport login username dob")
_RECORDS = _words(
    "cust device invoice member merchant order session shop store terminal transaction txn vendor"
)
_RUN_TOGETHER = re.compile(
    "({})({})".format(
        "|".join(sorted(CONTACTS | PEOPLE | THINGS | _RECORDS)) + r"|\w{3,}ed(?=by)",
        "address|by|code|date|hash|id|key|name|no|nr|num|number|ref",
    )
)
"""Databases fold `CustomerId` to `customerid`. Both halves must be known, or `paid` would be an id."""

GIVEN_NAMES = _words(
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
    """
)

_DATE = r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})([ T][\d:.+Z-]+)?$"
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
FULL_NAME = r"^\p{Lu}[\p{L}'’-]+,?( \p{Lu}[\p{L}'’-]*\.?)? \p{Lu}[\p{L}'’-]+$"
"""Fits "Human Resources" too, so it tells only when a whole column has this shape."""


def resemblance(texts: pl.Series) -> pl.Series:
    """For each text, the kind of identifying data that it looks like, or null."""
    text = pl.first()
    kinds = [pl.when(text.str.contains(shape)).then(pl.lit(kind)) for kind, shape in _SHAPES.items()]
    long = pl.when(text.str.len_chars() > _LONGEST_CATEGORY).then(pl.lit("free text"))
    harmless = text.str.contains(f"{_DATE}|{_BAND}")
    return texts.to_frame().select(pl.when(~harmless).then(pl.coalesce(*kinds, long))).to_series()


def words_of(name: str) -> list[str]:
    """The words of a column's name: `senderEmail_2` has "sender" and "email"."""
    words: list[str] = []
    for word in re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()):
        halves = _RUN_TOGETHER.fullmatch(word)
        words += halves.groups() if halves and word not in CONTACTS else [word]
    return words


def named_as(name: str, nouns: frozenset[str]) -> bool:
    """Whether the name's last word is one of these. That word decides: `account_type` is no account."""
    return not nouns.isdisjoint(words_of(name)[-1:])


def named_as_key(name: str) -> bool:
    """Whether the name is that of an id or a row counter. Spreadsheets leave an index without one."""
    words = words_of(name)
    if not words:
        return not any(map(str.isdigit, name))  # a year, or a feature's number
    return words[-1] in KEYS | COUNTERS or words[0] in ("id", "unnamed")


def named_as_personal(name: str) -> bool:
    """Whether the name promises people or their details, as `phone_no` and `name_first` do."""
    words = [word for word in words_of(name) if word not in _QUALIFIERS]
    if not words or words[-1] in THINGS | QUANTITIES or (words[-1] == "name" and THINGS & set(words[-2:])):
        return False
    return words[-1] in CONTACTS | PEOPLE or not _TELLING_ANYWHERE.isdisjoint(words)
