from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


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
