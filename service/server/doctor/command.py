"""`bardo doctor`."""

import os
from collections import Counter

from service.accounts.core import open_core
from service.base.errors import BardoError, Exit
from service.base.logs import configure_logging
from service.base.settings import Settings, load_settings
from service.server.doctor.findings import CheckResult
from service.server.doctor.golems import check_golems
from service.server.doctor.machine import check_home, check_open_files, check_ports
from service.server.doctor.store import check_accounts, check_schema, check_secrets
from service.store.engines import parse_url, sqlite_file
from service.verbs.call import Console


async def doctor(
    console: Console, /, *, listen: str | None = None, database: str | None = None, no_golems: bool = False
) -> int:
    """Check settings, permissions, ports, schema, keys, secrets, users and Golems, and give each fault's fix.

    It changes nothing, and works while the server runs. Run it as the server's user, with its BARDO_
    variables. Exits with 1 if a check failed; a warning alone does not.

    Parameters
    ----------
    listen
        The address for SSH, if the server is given it as a flag.
    database
        The database's URL, if the server is given it as a flag.
    no_golems
        Don't contact the Golems.
    """
    configure_logging("critical")
    try:
        settings = load_settings(console.home, listen=listen, database=database)
        findings = await _examine(settings, golems=not no_golems)
    except BardoError as error:
        findings = [CheckResult("settings", "fail", str(error))]
    verdicts = Counter(finding.verdict for finding in findings)
    rows = [
        [one.verdict if one.verdict == "ok" else one.verdict.upper(), one.check, one.detail]
        for one in findings
    ]
    summary = f"Failed: {verdicts['fail']}. Warnings: {verdicts['warn']}."
    await console.answer(
        {"ok": not verdicts["fail"], "checks": findings},
        f"{console.table(['result', 'check', 'detail'], rows)}\n\n"
        + ("All is well." if verdicts.keys() == {"ok"} else summary),
    )
    return Exit.FAILED if verdicts["fail"] else Exit.DONE


async def _examine(settings: Settings, *, golems: bool) -> list[CheckResult]:
    url = parse_url(settings.database_url, settings.home)
    file = sqlite_file(url)
    changed = ", ".join(sorted(settings.model_fields_set - {"home"}))
    findings = [
        CheckResult("settings", "ok", f"Valid; set: {changed}" if changed else "All are at their defaults"),
        *check_home(settings, file),
        *await check_ports(settings),
    ]
    if file and not os.path.lexists(file):
        first = "Begin with: bardo user add NAME --key FILE --admin"
        return [*findings, CheckResult("schema", "warn", f"There is no database at {file} yet. {first}")]
    findings.append(await check_schema(url))
    if findings[-1].verdict != "ok":
        return findings
    try:
        async with open_core(settings) as core:
            keyring = core.keyring
            findings.append(
                CheckResult(
                    "keys", "ok", f"Both match the database; the host key is {keyring.host_fingerprint}"
                )
            )
            findings += await check_secrets(core)
            findings.append(check_open_files(settings, len(core.access.golems)))
            findings += check_accounts(core.access.directory)
            findings += await check_golems(core) if golems else []
    except BardoError as error:
        findings.append(CheckResult("schema" if error.code == "store" else "keys", "fail", str(error)))
    return findings
