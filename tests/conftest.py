import gc
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, settings

from service.base.process import THREAD_TURN_SECONDS

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--renew-pictures", action="store_true", help="store the screens as they are now drawn")


def pytest_sessionstart():
    gc.set_threshold(1_000_000)  # imports make many objects and little garbage


def pytest_sessionfinish():
    gc.freeze()  # or the way out would collect every module


def pytest_collection_finish():
    sys.setrecursionlimit(1000)  # the test wallet's libraries lift it; see service/wallet/chain.py
    # As the server does. A full collection over all that was imported would stall a test's links.
    gc.freeze()
    gc.set_threshold(50_000)
    sys.setswitchinterval(THREAD_TURN_SECONDS)


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    return tmp_path_factory.mktemp("store") / "bardo.db"


@pytest.fixture(autouse=True)
def _migrate_once(request, monkeypatch, empty_store):
    """A new SQLite store is a copy of one that was migrated, except in the store's own tests."""
    database = sys.modules.get("service.store.database")
    if database is None or request.path.parent.name == "store":
        return
    migrate = database.migrate

    async def copy_then_migrate(url, *precaution):
        if url.get_backend_name() == "sqlite" and not (file := Path(url.database)).exists():
            if not empty_store.exists():
                await migrate(url.set(database=str(empty_store)))
            if file.parent.is_dir():
                shutil.copy(empty_store, file)
        await migrate(url, *precaution)

    monkeypatch.setattr(database, "migrate", copy_then_migrate)


class _SharedStatements(dict):
    """SQLAlchemy's keys start with the dialect, of which each engine has its own copy."""

    def get(self, key):
        return super().get(key[1:])

    def __setitem__(self, key, compiled):
        super().__setitem__(key[1:], compiled)


_STATEMENTS = _SharedStatements()


def _skip_fsync(connection, _record):
    """Only a power cut could tell the difference."""
    cursor = connection.cursor()
    cursor.execute("PRAGMA synchronous = OFF")
    cursor.close()


@pytest.fixture(autouse=True)
def _quick_sqlite(request, monkeypatch):
    """SQLite stores share compiled statements and skip fsync, except in the store's own tests."""
    database = sys.modules.get("service.store.database")
    if database is None or request.path.parent.name == "store":
        return
    from sqlalchemy import event

    create_engine = database.create_engine

    def create_quick_engine(url, **options):
        engine = create_engine(url, **options)
        if engine.dialect.name == "sqlite":
            engine.update_execution_options(compiled_cache=_STATEMENTS)
            event.listen(engine.sync_engine, "connect", _skip_fsync)
        return engine

    monkeypatch.setattr(database, "create_engine", create_quick_engine)


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_databases") and not os.environ.get("TEST_DATABASE"):
        backends = ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)]
        metafunc.parametrize("backend", backends, indirect=True)


@pytest.fixture(autouse=True)
def backend(request, monkeypatch):
    """`TEST_DATABASE=postgresql pytest …` runs any test there; those marked `both_databases` always are."""
    name = getattr(request, "param", os.environ.get("TEST_DATABASE", "sqlite"))
    if name == "postgresql":
        from tests.support.databases import homes_use_postgresql

        homes_use_postgresql(monkeypatch)
    return name


# The service is imported only by the tests that use it: loading it takes a second.
@pytest.fixture
async def service(tmp_path):
    from tests.support.service import Service

    async with Service(tmp_path) as running:
        yield running


@pytest.fixture
def socket_folder():
    """`tmp_path` is too long for the name of a Unix socket."""
    with TemporaryDirectory() as folder:
        yield Path(folder)


@pytest.fixture
def postgres_url():
    """A new, empty database."""
    from tests.support.postgres import shared_postgres

    return shared_postgres().new_database()
