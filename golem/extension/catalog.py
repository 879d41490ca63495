"""Every resource and action, for `bardo probe`, the schemas and the tests."""

from typing import Any, TypeVar

from golem.extension import (
    agent,
    analysis,
    command,
    dreams,
    fate,
    grimoire,
    hearth,
    knowledge_edits,
    mind,
    oracle,
    sanctum,
    soma,
    world,
)
from golem.extension.base import Action, Discovery, Resource

T = TypeVar("T")

_MODULES = (
    hearth,
    mind,
    grimoire,
    knowledge_edits,
    dreams,
    analysis,
    soma,
    sanctum,
    world,
    oracle,
    fate,
    command,
    agent,
)


def _declared(base: type[T]) -> tuple[type[T], ...]:
    return tuple(
        member
        for module in _MODULES
        for member in vars(module).values()
        if isinstance(member, type) and issubclass(member, base) and member.__module__ == module.__name__
    )


RESOURCES: tuple[type[Resource[Any]], ...] = (Discovery, *_declared(Resource))
ACTIONS: tuple[type[Action], ...] = _declared(Action)
