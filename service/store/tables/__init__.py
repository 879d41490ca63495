"""The tables, a module for each part of Bardo."""

import pkgutil
from importlib import import_module

from sqlalchemy import MetaData

from service.store.base import Base


def every_table() -> MetaData:
    """Import and return every table. A process has otherwise loaded only those that it uses."""
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return Base.metadata
