"""Puts a test's homes on PostgreSQL without its knowing."""

import asyncio
import os
from pathlib import Path

from service.base.settings import Settings
from tests.support.postgres import shared_postgres

_urls = {}  # by home, and for good: a home may outlive the test that made it


def postgresql_of(home):
    home = Path(home).absolute()
    if home not in _urls:
        _urls[home] = shared_postgres().new_database()
    return _urls[home]


def homes_use_postgresql(monkeypatch):
    """In this process, and in those that are started with --home."""
    shared_postgres()
    usual_url, start = Settings.database_url.fget, asyncio.create_subprocess_exec

    def database_url(settings):
        # A fixture of a wider scope may have opened it already.
        keep = settings.database or (settings.home / "bardo.db").exists()
        return usual_url(settings) if keep else postgresql_of(settings.home)

    def start_there(*argv, env=None, **options):
        if "--home" in argv:
            url = database_url(Settings(home=Path(argv[argv.index("--home") + 1])))
            env = {"BARDO_DATABASE": url, **(env or os.environ)}
        return start(*argv, env=env, **options)

    monkeypatch.setattr(Settings, "database_url", property(database_url))
    monkeypatch.setattr(asyncio, "create_subprocess_exec", start_there)
