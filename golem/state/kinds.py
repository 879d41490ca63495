"""What kind of Golem this is: whether its money is real, and whether it tells of an inner life."""

from enum import StrEnum

from golem.state.whole import GolemState


class Money(StrEnum):
    """Real, paper or simulated money. No sum holds two kinds. Lists show them in this order."""

    REAL = "real"
    PAPER = "paper"  # the agent says so itself
    SIMULATED = "simulated"  # its owner registered it so

    @classmethod
    def of(cls, simulated: bool, paper: bool) -> "Money":
        return cls.SIMULATED if simulated else cls.PAPER if paper else cls.REAL

    @property
    def label(self) -> str:
        """The kind's label. Empty for real money."""
        return "" if self is Money.REAL else self.value

    @property
    def short(self) -> str:
        return "sim" if self is Money.SIMULATED else self.label

    def after(self, name: str) -> str:
        """A name with the kind after it, such as `walker (paper)`."""
        return f"{name} ({self.label})" if self.label else name


def is_agent(state: GolemState) -> bool:
    """Whether it only trades: its snapshot has come, and it has never told of vitality, mood or credit."""
    inner = (state.vitality, state.mood, state.economic)
    return state.stream.snapshot_at is not None and all(part.at is None for part in inner)
