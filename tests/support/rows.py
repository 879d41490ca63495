"""Filling a table to a limit inside the database, which takes a fraction of the time."""

from sqlalchemy import String, cast, func, insert, literal, select
from sqlalchemy.sql import ColumnElement


def named(prefix, number):
    return literal(prefix) + cast(number, String)


async def fill(database, table, count, row):
    """`row(n)` gives the columns as values, or as SQL over `n`, which counts from 0."""
    numbers = select(literal(0).label("n")).cte(recursive=True)
    numbers = numbers.union_all(select(numbers.c.n + 1).where(numbers.c.n < count - 1))
    columns = row(numbers.c.n)
    values = (one if isinstance(one, ColumnElement) else literal(one) for one in columns.values())
    async with database.write() as session:
        await session.execute(insert(table).from_select(list(columns), select(*values).select_from(numbers)))


async def extent(database, column, *conditions):
    """How many rows there are, and the least value among them."""
    async with database.read() as session:
        return tuple((await session.execute(select(func.count(), func.min(column)).where(*conditions))).one())
