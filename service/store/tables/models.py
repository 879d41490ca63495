"""Providers of language models, each user's choice among them, and what each user spent."""

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from service.store.base import NEVER_REUSE_IDS, Base


class ProviderRow(Base):
    __tablename__ = "providers"
    __table_args__ = (UniqueConstraint("user_id", "name"), NEVER_REUSE_IDS)

    id: Mapped[int] = mapped_column(primary_key=True)
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))  # None: shared
    name: Mapped[str]
    position: Mapped[int]
    kind: Mapped[str]
    url: Mapped[str]
    guarded: Mapped[bool]  # a remote user supplied the address
    model: Mapped[str]
    sealed_key: Mapped[bytes | None]
    sealing_key_id: Mapped[str | None]
    input_price: Mapped[float | None]  # dollars for a million tokens
    output_price: Mapped[float | None]
    price_is_listed: Mapped[bool]  # read from the provider, so a test renews it
    reads_questions: Mapped[bool | None]  # whether it passed the trial of `model test`; None until then


class ModelChoiceRow(Base):
    __tablename__ = "model_choices"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    first: Mapped[str]  # ids of providers, set apart by spaces
    no_others: Mapped[bool]
    own_budget: Mapped[float | None]  # dollars a day; None follows the setting
    shared_budget: Mapped[float | None]


class SpendingRow(Base):
    """A day's sums. It names its provider, so that removing one forgives nothing."""

    __tablename__ = "model_spending"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"), primary_key=True)
    day: Mapped[str] = mapped_column(primary_key=True)  # UTC, as in 2026-03-09
    shared: Mapped[bool] = mapped_column(primary_key=True)
    provider: Mapped[str] = mapped_column(primary_key=True)
    calls: Mapped[int]
    unpriced: Mapped[int]  # calls whose cost is not in the sum
    input_tokens: Mapped[int]
    cached_tokens: Mapped[int]
    output_tokens: Mapped[int]
    nano_usd: Mapped[int]
