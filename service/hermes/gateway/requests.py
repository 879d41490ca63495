"""What is asked of the gateway, and what it answers."""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

from service.base.errors import BardoError

NONE_YET = "No language model is set up. `help model add` says how to add one."


class ChatMessage(Struct, frozen=True):
    role: Literal["user", "assistant"]
    text: str


class UntrustedText(Struct, frozen=True):
    """Text that neither we nor the user wrote. It is screened, and fenced as data."""

    source: str  # as in "quill's reasoning"
    text: str


class Tool(Struct, frozen=True):
    name: str
    description: str  # pruning goes by these words, so name what a user would
    parameters: Mapping[str, Any]  # the JSON Schema of an object
    always: bool = False  # never pruned


class Request(Struct, frozen=True, kw_only=True):
    system: str  # the same for every request of its kind: no name, time or figure
    messages: tuple[ChatMessage, ...]  # oldest first; the last is the user's question
    examples: tuple[ChatMessage, ...] = ()  # fixed turns that show the task; part of the stable prefix
    facts: str = ""  # our own words that change: names, figures, ages
    outside: tuple[UntrustedText, ...] = ()
    tools: tuple[Tool, ...] = ()  # the model is asked to call exactly one
    schema: Mapping[str, Any] | None = None  # or else, to answer in JSON of this shape
    state: str | None = None  # a fingerprint of all that the answer depends on; None keeps it out of caches
    reading: str = ""  # the typed query in words; another wording with the same one may share the answer
    needs_reader: bool = False  # only a provider that has passed the trial of `model test` may answer
    conversation: str | None = None  # stays on the provider that last answered it
    private: tuple[str, ...] = ()  # people's names to mask, besides addresses, keys, mail and phones
    max_tokens: int = 400

    @property
    def question(self) -> str:
        return self.messages[-1].text


class ToolCall(Struct, frozen=True):
    """A tool that a model asks for. Its name is one that was offered; its arguments are unchecked."""

    name: str
    arguments: dict[str, Any]


class ModelBadge(Struct, frozen=True, kw_only=True):
    model: str
    provider: str
    input_tokens: int = 0
    cached_tokens: int = 0  # of the input, those that the provider had seen before
    output_tokens: int = 0
    cost_usd: float = 0.0
    estimated: bool = False  # the provider counted no tokens, so we did
    cache: Literal["exact", "semantic"] | None = None
    failed: tuple[str, ...] = ()  # providers that were tried first

    @property
    def text(self) -> str:
        """As in [sonnet-4.6/openrouter/87%/$0.0004]: model, provider, cached share of the prompt, cost."""
        share = self.cache or f"{min(self.cached_tokens / max(self.input_tokens, 1), 1):.0%}"
        cost = "free"
        if self.cost_usd:
            cost = f"{'~' * self.estimated}${self.cost_usd:.4f}" if self.cost_usd >= 5e-5 else "<$0.0001"
        return f"[{self.model.rpartition('/')[2]}/{self.provider}/{share}/{cost}]"


class Delta(Struct, frozen=True):
    """More of a prose answer. It is outside text: make it inert before showing it."""

    text: str


class Restart(Struct, frozen=True):
    """A provider failed part-way. Drop the deltas so far: the next one begins again."""

    reason: str


class ModelReply(Struct, frozen=True, kw_only=True):
    text: str  # whole
    badge: ModelBadge
    call: ToolCall | None = None  # for tools; None if the model only talked
    data: Any = None  # for a schema: parsed, and unchecked
    cut_short: bool = False  # it reached max_tokens
    withheld: tuple[str, ...] = ()  # the sources of outside text that read as an order


Event = Delta | Restart | ModelReply


class GatewayError(BardoError):
    code = "gateway"


class NoProvider(GatewayError):
    code = "no_provider"


class OverBudget(GatewayError):
    code = "over_budget"
