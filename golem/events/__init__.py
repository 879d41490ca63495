"""One typed event for each thing that a Golem can say, whatever its dialect. No field is required."""

# Importing an area lists its events in `base.CATALOG`.
from golem.events import heartbeat, knowledge, life, money, oracle, thought, world  # noqa: F401
