"""What a column's heading suggests that it holds. It is a prior: the values may overrule it."""

import re
from functools import lru_cache
from typing import Literal

Hint = Literal["id", "counter", "person", "thing", "record", "prose", "kind", "quantity", "calendar"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_IDS = _words("id ids uid uuid guid key hash txid txhash rowid ref reference serial token")
_COUNTERS = _words("no nr num number nummer index idx row seq")
_CONTACTS = _words(
    "email mail phone telephone tel mobile msisdn fax address addr street ip mac url account acct iban "
    "card pan ssn passport imei imsi plate wallet zip zipcode postcode postal password host hostname "
    "dob birth birthdate birthday adresse direccion indirizzo telefon telefono 地址 电话"
)
_PEOPLE = _words(
    "name names surname firstname lastname fullname username nickname login handle user person customer "
    "client patient employee manager supervisor approver reviewer author owner holder assignee agent "
    "operator clerk cashier teller driver doctor contact sender recipient payer payee beneficiary cc bcc by "
    "rep handler salesperson creator officer analyst nurse physician teacher buyer seller caller callee "
    "counterparty requester reporter signer cust household staff initials resource courier technician "
    "nom prenom nombre apellido nome cognome naam vorname nachname 姓名"
)
_THINGS = _words(
    "basket branch brand city company computer employer firm invoice machine merchant org organisation "
    "organization project receipt server shop sku store supplier tailnum tenant till town vendor warehouse "
    "workspace workstation filiale hotel outlet"
)
"""Whose values are names, even where they are common words."""
_RECORDS = _words(
    "aircraft booking case device flight item member order product session stock team terminal ticket "
    "transaction txn vehicle"
)
"""Numbers there are ids, while words may be kinds: a device may be a phone."""
_PROSE = _words(
    "body comment comments content description memo message note notes remark subject text "
    "betreff verwendungszweck"
)
_CODED = _words("category cause kind method purpose reason status type")
"""Kinds even beside "id"."""
_GROUPS = _words("channel department dept group platform region segment service unit zone")
"""Words there are often kinds, while numbers are one firm's own."""
_BARE = _words("art category kind tipo typ type")
"""Alone, they do not say of what."""
_KINDS = _CODED | _GROUPS
_KINDS |= _words(
    "action activity behavior behaviour browser class colour color concept condition country currency "
    "decision direction disposition environment event format gender genre grade label language level "
    "lifecycle mode operation outcome plan priority proto protocol province resolution result role severity "
    "sex stage state tier verdict delivery payment shipping tender timezone art typ tipo"
)
_QUANTITIES = _words(
    "age amount amt balance bytes cents cost count delay disc discount distance duration fare fee gas km "
    "lat latitude length limit lng lon longitude miles minutes nonce odometer offset packets pkts points "
    "port pos position price qty quantity rate rating revenue salary score seconds size speed sum tax "
    "temperature tip total value volume weight "
    "days hours items nights pct percent stars units "
    "gross net income mileage premium betrag menge preis importe montant prix"
)
_CALENDAR = _words(
    "at date datetime day deadline due expiry hour minute month period quarter season step time timestamp ts "
    "week weekday year"
)
_LAST_WORDS: dict[Hint, frozenset[str]] = {
    "quantity": _QUANTITIES,
    "calendar": _CALENDAR,
    "kind": _KINDS,
    "prose": _PROSE,
    "person": _CONTACTS | _PEOPLE,
    "thing": _THINGS,
    "record": _RECORDS,
}
_QUALIFIERS = _COUNTERS | _words(
    "code id line first last middle given family full short home work from to src dst source target orig "
    "dest old new primary secondary hashed masked raw en de fr es a b x y usd eur gbp ms s"
)
"""They say which one is meant, and not what it is."""
_TELLING_ANYWHERE = _words("name surname email phone address iban ssn passport login username dob birth zip")
_RUN_TOGETHER = re.compile(
    "({})({})".format(
        "|".join(sorted(_CONTACTS | _PEOPLE | _KINDS | _THINGS | _RECORDS | {"src", "dst"}))
        + r"|\w{3,}ed(?=by)",
        "address|by|code|date|hash|id|key|name|no|nr|num|number|port|ref",
    )
)
"""Databases fold `CustomerId` to `customerid`. Both halves must be known, or `paid` would be an id."""
_SUFFIXED = re.compile(
    r"(?!.*(?:aid|oid|uid|[gb]rid|acid|alid|olid|[ai]pid|[iu]mid|[io]vid)$)(\w{3,}?)(id|nr|nummer)"
)
"""Unless no common word ends so."""
_TOTALS = _words("amount amt balance count n num price qty quantity spend sum total")
"""As a first word, each makes a quantity of whatever follows."""


def words_of(name: str) -> list[str]:
    """The words of a column's name: `senderEmail_2` has "sender" and "email"."""
    words: list[str] = []
    for word in re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()):
        halves = _RUN_TOGETHER.fullmatch(word)
        halves = halves or _SUFFIXED.fullmatch(word)
        words += halves.groups() if halves and word not in _CONTACTS | _IDS else [word]
    return words


@lru_cache(4096)
def hint_of(name: str) -> Hint | None:
    """What a heading suggests. Its last word mostly decides: `account_type` is no account."""
    words = words_of(re.sub(r"\(.*?\)", "", name)) or words_of(name)
    if not words:  # spreadsheets leave an index without a name, while a year or a number names a feature
        return None if any(map(str.isdigit, name)) else "counter"
    *before, last = [word for word in words if word not in _QUALIFIERS] or [""]
    if words[-1] in _IDS or (words[0] in ("id", "codigo") and not name.lower().startswith("id.")):
        return "kind" if last in _CODED else "id"
    if (words[0] in _TOTALS or "per" in words) and words[1:] and last not in _KINDS:
        return "quantity"
    if last == "name" and before[-1:] and before[-1] in _KINDS | _RECORDS | _CALENDAR:
        return "record" if before[-1] in _RECORDS else "kind"
    hint = next((hint for hint, nouns in _LAST_WORDS.items() if last in nouns), None)
    if hint in (None, "calendar", "record") and not _TELLING_ANYWHERE.isdisjoint(before):
        return "person"
    if hint == "record" and words[-1] != last:  # a stock code, or a transaction's index in its block
        return "counter" if words[-1] in ("index", "idx", "row", "seq", "line") else "id"
    counts = words[-1] in _COUNTERS or words[0] == "unnamed"
    if (hint is None and (counts or words[-1] == "code")) or (
        hint == "quantity" and counts and last != "port"
    ):
        return "counter"
    return None if words[-1] == "stock" else hint


def promises_key(name: str) -> bool:
    return hint_of(name) in ("id", "person", "thing")


def promises_kinds(name: str) -> bool:
    return hint_of(name) in ("kind", "calendar")


def says_kinds_of_what(name: str) -> bool:
    """Whether a heading is like `room_type`, which is hardly ever put over names."""
    words = words_of(name)
    return len(words) > 1 and words[-1] in _CODED


def is_vague(name: str) -> bool:
    """Whether a heading of kinds is put over names too: a bare `type` or `category`, or one like `group`."""
    words = words_of(name)
    return _BARE.issuperset(words) or (not _GROUPS.isdisjoint(words) and not says_kinds_of_what(name))


def named_as_personal(name: str) -> bool:
    """Whether the name promises people or their details, as `phone_no` and `name_first` do."""
    return hint_of(name) == "person"
