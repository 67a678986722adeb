"""Small business tables with planted habits."""

import calendar
from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl

START, DAYS = date(2025, 1, 1), 181
ENDS = {"source": "payer", "target": "payee", "time": "at"}


def last_working_day(year, month):
    day = date(year, month, calendar.monthrange(year, month)[1])
    return day - timedelta(max(day.weekday() - 4, 0))


def bank(people=90, seed=0):
    """Salaries on the last working day, rent on the 1st, a weekly box, payments by day, refunds and gifts."""
    rng, rows = np.random.default_rng(seed), []
    for person in range(people):
        name, shops, weekday = f"p{person}", rng.choice(40, 6, replace=False), int(rng.integers(7))
        salary, rent, box_time = 2000 + 7 * person + 0.13, 600 + 5 * (person % 9), int(rng.integers(86_400))
        for month in range(1, 7):
            payday = datetime.combine(last_working_day(2025, month), time(5))
            rows.append((f"firm{person % 8}", name, payday, "salary", salary))
            rows.append((name, f"landlord{person % 20}", datetime(2025, month, 1, 7), "rent", rent))
        for day in range(weekday, DAYS if person % 3 == 0 else 0, 7):
            rows.append(
                (
                    name,
                    f"farm{person % 7}",
                    datetime(2025, 1, 1) + timedelta(day, box_time),
                    "subscription",
                    19.0,
                )
            )
        for _ in range(rng.integers(10, 50)):
            at = datetime(2025, 1, 1) + timedelta(
                int(rng.integers(DAYS - 10)), int(rng.integers(8 * 3600, 20 * 3600))
            )
            shop, amount = f"shop{rng.choice(shops)}", round(rng.lognormal(3, 0.7), 2)
            rows.append((name, shop, at, "payment", amount))
            if rng.random() < 0.05:
                rows.append((shop, name, at + timedelta(int(rng.integers(2, 9))), "refund", amount))
        for _ in range(3):
            at = datetime(2025, 1, 1) + timedelta(seconds=int(rng.integers(DAYS * 86_400)))
            rows.append((name, f"p{(person + rng.integers(1, 5)) % people}", at, "transfer", 50.0))
    return pl.DataFrame(rows, ["payer", "payee", "at", "type", "amount"], orient="row").sort("at")


def shop(customers=200, seed=0):
    """Baskets on working days, a fifth of them guests'. No basket has a product twice."""
    rng, rows = np.random.default_rng(seed), []
    days = [day for day in range(70) if (START + timedelta(day)).weekday() < 5]
    for basket in range(3 * customers):
        at = datetime(2025, 1, 1) + timedelta(int(rng.choice(days)), 60 * int(rng.integers(9 * 60, 17 * 60)))
        who = None if basket % 5 == 0 else f"c{rng.integers(customers)}"
        products = rng.choice(300, 1 + rng.geometric(0.15), replace=False)
        rows += [(who, f"sku{each}", at, int(rng.integers(1, 9))) for each in products]
    return pl.DataFrame(rows, ["payer", "payee", "at", "quantity"], orient="row").sort("at")


def process(cases=120, clerks=60, seed=0):
    """Each case is opened, reviewed once or twice, approved or rejected, and closed, within days."""
    rng, rows = np.random.default_rng(seed), []
    for case in range(cases):
        at = datetime(2025, 1, 1) + timedelta(seconds=int(rng.integers(300 * 86_400)))
        for step in ["Open", *["Review"] * rng.integers(1, 3), rng.choice(["Approve", "Reject"]), "Close"]:
            rows.append((f"case{case}", f"clerk{rng.integers(clerks)}", at, step))
            at += timedelta(seconds=int(rng.lognormal(10, 1)) + 60)
    return pl.DataFrame(rows, ["payer", "payee", "at", "activity"], orient="row").sort("at")


def store(customers=240, seed=0):
    """Each customer buys mostly from one of four aisles of 30 products. Product 1000 sells only in January.

    Products have a title and a price. Two people buy product 7777.
    """
    rng, rows = np.random.default_rng(seed), []
    for customer in range(customers):
        liking = np.where(np.arange(120) // 30 == customer % 4, 12.0, 1.0) / np.sqrt(1 + np.arange(120) % 30)
        for day in rng.choice(120, 3, replace=False):
            at = datetime(2025, 1, 1) + timedelta(int(day), int(rng.integers(9 * 3600, 17 * 3600)))
            products = [*(1001 + rng.choice(120, rng.integers(2, 7), False, liking / liking.sum()))]
            products += [1000] * bool(day < 31 and rng.random() < 0.7) + [7777] * (customer < 2)
            country = ["Elbonia", "Freedonia", "Ruritania"][customer % 3] if customer else "Atlantis"
            rows += [
                (f"c{customer}", int(each), at, f"Lamp no. {each}", each % 40 + 0.95, country)
                for each in products
            ]
    return pl.DataFrame(rows, ["payer", "payee", "at", "title", "price", "region"], orient="row").sort("at")


def trips(cards=150, seed=0):
    """Card holders ride to work and back between 8 stations. One of them alone goes to the Clinic."""
    rng, rows, names = np.random.default_rng(seed), [], [f"{each} Street" for each in "ABCDEFGH"]
    for card in range(cards):
        home, work = names[card % 5], names[5 + (card % 5 + card // 5 % 2) % 3]
        for day in rng.choice(70, 8, replace=False):
            for hour, ends in ((8, (home, work)), (17, (work, "Clinic" if card == 0 else home))):
                at = datetime(2025, 1, 1) + timedelta(int(day), int(rng.normal(hour * 3600, 1800)))
                rows.append((*ends, at, f"K{7919 * (card + 13)}"))
    return pl.DataFrame(rows, ["payer", "payee", "at", "card_id"], orient="row").sort("at")
