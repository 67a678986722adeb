"""A shop's till lines, with a column of most roles."""

import random
from datetime import datetime, timedelta

NAMES = ("line_id", "customer", "product", "time", "invoice", "country", "price")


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
