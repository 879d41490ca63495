import asyncio
import json
import zipfile

import pytest
from structlog.testing import capture_logs

from tests.support.field import echoes


@pytest.mark.field(case=16)
async def test_fifty_logins_a_backup_and_admin_changes_at_once_lock_nothing(field, tmp_path):
    service, file = field.service, tmp_path / "backup.zip"
    viewer = await field.open()
    core = service.runtime.core

    async def log_in(number):
        return await service.run(field.ops, f"golem tag quill t{number % 5} --json")

    with capture_logs() as logged:
        local = asyncio.gather(service.bardo("backup", file), service.bardo("user", "add", "new", "--no-key"))
        done, rounds = [], 0
        # The two processes are slow to start, so the logins go on until both have ended.
        while not rounds or not local.done():
            logins = asyncio.gather(*map(log_in, range(50)))
            field.sim.step()
            await echoes(viewer, f"w{(rounds := rounds + 1)}")
            done += await logins
        done += await local

    assert [(one.status, one.err) for one in done if one.status or one.err] == []
    assert [line for line in logged if line["log_level"] in ("warning", "error")] == []
    await core.changes.catch_up()
    assert core.access.user("new")
    with zipfile.ZipFile(file) as backup:
        assert json.loads(backup.read("manifest.json"))["tables"]["golems"]["tally"]["rows"] == 1
