"""CHECK constraints, taken apart into tokens.

They come from a source or from a generator's file, and run on the destination. So one is only ever written
if it consists of columns, literals, operators and the few words below.
"""

import re
from collections.abc import Callable, Collection
from itertools import accumulate
from typing import NamedTuple

TOKEN = re.compile(
    r"""'(?:[^'\0]|'')*'|"(?:[^"\0]|"")+"|`[^`\0]+`|[0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|[^\W\d]\w*"""
    r"|::|<=|>=|<>|!=|==|\|\||!?~~?\*?|\S"
)
OPERATOR = re.compile(r"[0-9].*|::|<=|>=|<>|!=|==|\|\||!?~~?\*?|[-+*/%=<>(),\[\]]")
WORDS = frozenset(
    [
        "and",
        "or",
        "not",
        "in",
        "is",
        "null",
        "true",
        "false",
        "between",
        "like",
        "escape",
        "case",
        "when",
        "then",
        "else",
        "end",
        "any",
        "all",
        "array",
        "distinct",
        "from",
        "abs",
        "coalesce",
        "nullif",
        "length",
        "char_length",
        "lower",
        "upper",
        "trim",
        "btrim",
        "round",
        "substr",
        "current_date",
        "current_timestamp",
    ]
)
TYPES = frozenset(
    [
        "text",
        "character",
        "varying",
        "bpchar",
        "numeric",
        "integer",
        "bigint",
        "smallint",
        "double",
        "precision",
        "real",
        "boolean",
        "date",
        "time",
        "timestamp",
        "interval",
        "with",
        "without",
        "zone",
    ]
)
PORTABLE = {"~~": "like", "!~~": "not like", "char_length": "length", "btrim": "trim", "==": "="}
"""What one dialect says, as all do."""


class Check(NamedTuple):
    form: str
    """Its tokens between spaces, with $0 for a text and @0 for a column."""
    texts: list[str]
    columns: list[str]

    @property
    def listed(self) -> tuple[str, list[str]] | None:
        """The column and its values, if it says no more than that the one is among the others."""
        form = re.sub(r"[()] ?", "", self._portable()).strip()
        fits = re.fullmatch(r"(@0 is null or )?@0 in \$\d+( , \$\d+)*( or @0 is null)?", form)
        return (self.columns[0], self.texts) if fits else None

    def sql(self, quote: Callable[[str], str], *, same_dialect: bool) -> str | None:
        """None if another dialect would not understand it."""
        form = self.form if same_dialect and not self.listed else self._portable()
        if not same_dialect and (re.search(r"::|~|\[|\bany\b|\ball\b", form) or "\\" in "".join(self.texts)):
            return None

        def spelt(mark: re.Match[str]) -> str:
            number = int(mark[2])
            return (
                quote(self.columns[number])
                if mark[1] == "@"
                else "'{}'".format(self.texts[number].replace("'", "''"))
            )

        return re.sub(r"([$@])(\d+)", spelt, form)

    def _portable(self) -> str:
        """Without the casts and the arrays that PostgreSQL adds to what it was given."""
        form = re.sub(r" :: (text|character varying|bpchar)( \[ \])?", "", self.form)
        form = re.sub(rf"(\$\d+|(?<![@$\d])\d[\d.]*) ::( ({'|'.join(TYPES)})\b)+", r"\1", form)
        form = re.sub(
            r"(= any|<> all) \( (\( )?array \[ ([^\]]*) \](?(2) \)) \)",
            lambda found: f"{'in' if found[1] == '= any' else 'not in'} ( {found[3]} )",
            form,
        )
        return " ".join(PORTABLE.get(token, token) for token in form.split())


def parsed(sql: str, known: Collection[str]) -> Check | None:
    """None if it has anything else than the `known` columns, such as a function of the user's."""
    tokens, form, texts, columns = TOKEN.findall(sql), list[str](), list[str](), list[str]()
    folded = {name.lower(): name for name in known}
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        is_quoted, word = token[0] in "'\"`" and len(token) > 1, token.lower()
        inner = token[1:-1].replace(2 * token[0], token[0]) if is_quoted else token
        in_cast = bool(form) and (form[-1] == "::" or form[-1] in TYPES)
        if is_quoted and token[0] == "'":
            form.append(f"${len(texts)}")
            texts.append(inner)
        elif OPERATOR.fullmatch(token) or word in WORDS or (in_cast and word in TYPES):
            form.append(word)
        elif form[-1:] == ["::"] and form[-2:-1] and form[-2][0] == "$":
            form.pop()  # the literal of an enum needs no cast
        elif (name := inner if inner in known else folded.get(inner.lower())) and following != "(":
            columns += [name] * (name not in columns)
            form.append(f"@{columns.index(name)}")
        else:
            return None
    depths = list(accumulate((token == "(") - (token == ")") for token in form))
    return Check(" ".join(form), texts, columns) if depths and min(depths) >= 0 == depths[-1] else None
