"""Which function answers each route and action. Their parameters are the request's fields."""

import inspect
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import msgspec

from simulator.errors import Refusal
from simulator.extension.inner import analysis, dreams, feats, grimoire, lives, mind, mortality, topology
from simulator.extension.inner import knowledge_edits as edits
from simulator.extension.inner.clade import Clade
from simulator.extension.inner.commons import Commons
from simulator.extension.inner.library import Library
from simulator.extension.inner.sleep import Sleep
from simulator.extension.part import Done, Params, Part, page
from simulator.model.golem import Golem
from simulator.model.records import Json

Handler = Callable[..., Any]


def _call(handler: Handler, fields: Mapping[str, Any]) -> Any:
    arguments = {}
    for name, parameter in inspect.signature(handler).parameters.items():
        if name in fields:
            try:
                arguments[name] = msgspec.convert(fields[name], parameter.annotation)
            except msgspec.ValidationError as error:
                raise Refusal("BAD_REQUEST", f"`{name}` is not valid: {error}.") from None
        elif parameter.default is parameter.empty:
            raise Refusal("BAD_REQUEST", f"`{name}` is missing.")
    return handler(**arguments)


def _read(handler: Handler, params: Params) -> object:
    body = _call(handler, params)
    return page(body, params, lambda item: item) if isinstance(body, list) else body


def _act(handler: Handler, body: Json) -> Done:
    return Done(_call(handler, body))


def build(golem: Golem) -> Part:
    library = Library(golem)
    sleep, clade, commons, tape = Sleep(library), Clade(library), Commons(library), topology.Tape(golem)
    resources: dict[str, Handler] = {
        "pipeline": partial(mind.pipeline, library),
        "inference": partial(mind.inference, golem),
        "grimoire/entries": partial(grimoire.entries, library),
        "grimoire/entries/{id}": partial(grimoire.entry_detail, library),
        "grimoire/curator": partial(grimoire.curator, library),
        "playbook": partial(grimoire.playbook, library),
        "dreams": partial(dreams.journal, sleep),
        "dreams/{id}": partial(dreams.dream, sleep),
        "sleep": partial(dreams.next_dream, sleep),
        "topology": partial(topology.topology, tape),
        "analysis": partial(analysis.analysis, tape),
        "solaris": clade.solaris,
        "clade": clade.clade,
        "lethe": commons.lethe,
        "bloodstains": commons.bloodstains,
        "bazaar/listings": commons.listings,
        "bazaar/revenue": commons.revenue,
        "mortality": partial(mortality.mortality, golem),
        "lives/{id}": partial(lives.life, library),
    }
    documented = (lives.lineage, lives.graveyard, feats.achievements, feats.creature)
    actions: dict[str, Handler] = {
        "context.set": partial(edits.attend, library),
        "entry.confidence": partial(edits.set_confidence, library),
        "entry.annotate": partial(edits.annotate, library),
        "entry.archive": partial(edits.archive, library),
        "entry.share": clade.share,
        "entry.promote": partial(edits.promote, library),
        "entry.flag": partial(edits.flag, library),
        "heuristic.edit": partial(edits.reword, library),
        "heuristic.confidence": partial(edits.set_rule_confidence, library),
        "heuristic.link": partial(edits.link, library),
        "heuristic.judge": partial(edits.judge, library),
        "dream.incubate": sleep.incubate,
        "hypothesis.promote": sleep.promote,
        "hypothesis.flag": sleep.flag,
        "hypothesis.annotate": sleep.annotate,
        "lethe.drink": commons.drink,
        "lethe.judge": commons.judge,
        "bazaar.buy": commons.buy,
    }
    return Part(
        resources={route: partial(_read, handler) for route, handler in resources.items()},
        documented={handler.__name__: partial(_read, partial(handler, golem)) for handler in documented},
        actions={kind: partial(_act, handler) for kind, handler in actions.items()},
        while_dreaming=("dream.incubate",),
    )
