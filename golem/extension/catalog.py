"""Every resource and action, for `bardo probe`, the schemas and the tests."""

from importlib import import_module
from typing import Any, TypeVar

from golem.extension.base import Action, Discovery, Resource

T = TypeVar("T")

# In the order in which the reference lists them.
_AREAS = "hearth mind grimoire knowledge_edits dreams analysis soma sanctum world oracle fate command agent"
_MODULES = [import_module(f"golem.extension.{name}") for name in _AREAS.split()]


def _declared(base: type[T]) -> tuple[type[T], ...]:
    return tuple(
        member
        for module in _MODULES
        for member in vars(module).values()
        if isinstance(member, type) and issubclass(member, base) and member.__module__ == module.__name__
    )


RESOURCES: tuple[type[Resource[Any]], ...] = (Discovery, *_declared(Resource))
ACTIONS: tuple[type[Action], ...] = _declared(Action)
