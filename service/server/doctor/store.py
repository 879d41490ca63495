"""The database's schema and health, and the accounts and secrets in it."""

from collections.abc import Iterator

from sqlalchemy import URL
from sqlalchemy.orm import Session

from service.accounts.core import Core
from service.accounts.directory import Directory
from service.base.errors import StoreError
from service.server.doctor.findings import CheckResult
from service.store.engines import create_engine, describe
from service.store.faults import explained
from service.store.keys.sealed_columns import sealed_values
from service.store.migrate import is_current, known_revisions


async def check_schema(url: URL) -> CheckResult:
    """Check the database's format. Only with `ok` can it be opened without being changed."""
    where = describe(url)
    try:
        with explained(f"Cannot read {where}"):
            current, sound = await _examine(url)
    except StoreError as error:
        return CheckResult("schema", "fail", str(error))
    if not sound:
        return CheckResult("schema", "fail", f"{where} is damaged. Stop the server and restore a backup.")
    if not current:
        fix = "The next start backs it up and upgrades it. Until then keys, users and Golems are not checked."
        return CheckResult("schema", "warn", f"{where} is empty or in an older format. {fix}")
    return CheckResult("schema", "ok", f"{where} is in format {known_revisions()[-1]}")


async def _examine(url: URL) -> tuple[bool, bool]:
    """Whether it is in our format, and whether it is sound."""
    engine = create_engine(url)
    try:
        async with engine.connect() as connection:
            current = await connection.run_sync(is_current)
            sqlite = url.get_backend_name() == "sqlite"
            return current, not sqlite or (
                await connection.exec_driver_sql("PRAGMA quick_check")
            ).scalar() == "ok"
    finally:
        await engine.dispose()


async def check_secrets(core: Core) -> list[CheckResult]:
    def check(session: Session) -> list[CheckResult]:
        values = list(sealed_values(session))
        shut = [value for value in values if value.open(core.keyring.sealer) is None]
        return [CheckResult("secrets", "fail", value.complaint(session)) for value in shut] or [
            CheckResult("secrets", "ok", f"Every sealed value opens ({len(values)})")
        ]

    async with core.database.read() as session:
        return await session.run_sync(check)


def check_accounts(directory: Directory) -> Iterator[CheckResult]:
    users = directory.users.values()
    if not users:
        yield CheckResult("users", "warn", "Nobody can log in. Run: bardo user add NAME --key FILE --admin")
        return
    admins = sum(user.admin for user in users)
    if admins:
        counts = f"{len(users)} (admins: {admins}; keys: {len(directory.keys)}"
        yield CheckResult("users", "ok", f"{counts}; certificate authorities: {len(directory.authorities)})")
    else:
        yield CheckResult("users", "warn", "Nobody can manage users over SSH. Run: bardo user promote NAME")
    with_keys = {key.user_id for key in directory.keys.values()}
    keyless = sorted(user.name for user in users if user.id not in with_keys)
    if keyless and not directory.authorities:
        fix = "Run: bardo invite add NAME --new-key"
        yield CheckResult("users", "warn", f"With no key for SSH: {', '.join(keyless[:10])}. {fix}")
