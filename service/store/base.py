"""What every table shares. Times are Unix seconds, so no database can lose their zone."""

import re
from typing import Any, ClassVar

from sqlalchemy import BigInteger, Dialect, Double, Integer, MetaData, Text, TypeDecorator
from sqlalchemy.orm import DeclarativeBase

# SQLite numbers rows by itself only in a column declared INTEGER, which there has 64 bits.
Int64 = BigInteger().with_variant(Integer(), "sqlite")

# For tables whose ids must never pass to a later row.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """Make text fit to store: PostgreSQL takes no NUL, and neither database half a surrogate pair."""
    if "\0" in text or not text.isascii():
        return _UNSTORABLE.sub("\ufffd", text)
    return text


class StorableText(TypeDecorator[str]):
    """A text column that cleans its value, so that one odd character can't fail a whole transaction."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> Any:
        return storable(value) if isinstance(value, str) else value


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {int: Int64, float: Double(), str: StorableText()}
