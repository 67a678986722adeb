"""A shop's till lines, with a column of most roles, and payments."""

import random
from datetime import datetime, timedelta

NAMES = ("line_id", "customer", "product", "time", "invoice", "country", "price")


def payments():
    """A one-sided log in which people pay each other and four shops, and its node table."""
    rng, kinds = (
        random.Random(0),
        {f"user{n}": "person" for n in range(30)} | {f"Shop{n}": "merchant" for n in range(4)},
    )
    pairs = ((f"user{n % 30}", rng.choice([*kinds][30:] if n % 3 else [*kinds][:30])) for n in range(300))
    rows = (f"{payer},{payee},{1_700_000_000 + 600 * n}\n" for n, (payer, payee) in enumerate(pairs))
    nodes = (f"{node},{kind}\n" for node, kind in kinds.items())
    return "".join(["payer,payee,time\n", *rows]).encode(), "".join(["id,kind\n", *nodes]).encode()


def till_lines(month=1, first_day=1, names=NAMES, invoices=120):
    """Dates are day first, which only those after the 12th show. One invoice in ten is a guest's."""
    rng, now, rows = random.Random(month), datetime(2024, month, first_day), []
    for invoice in range(invoices):
        customer, now = rng.randrange(30), now + timedelta(minutes=rng.randrange(1, 200))
        for product in rng.sample(range(25), 3):
            who = "" if invoice % 10 == 5 else f"Cust{customer}"
            where = ("France", "Norway", "Japan")[customer % 3]
            when, price = f"{now:%d/%m/%Y %H:%M}", f"{product * 1.37 + 0.5:.2f}"
            rows.append(f"{len(rows) + 1},{who},Item{product},{when},INV{7000 + invoice},{where},{price}")
    header = ",".join('"' + name.replace('"', '""') + '"' for name in names)
    return "\n".join([header, *rows, ""]).encode()
