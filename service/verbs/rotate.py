"""rotate host-key, sealing-key"""

from service.base.errors import Exit, UsageError
from service.base.settings import load_settings
from service.base.ssh_address import known_hosts_name
from service.secrets.key_folder import HOST, NEXT, RETIRED, SEALING, KeyFolder, public_half
from service.store.engines import parse_url
from service.store.keys.rotation import announce_host_key, rotate
from service.verbs.call import Console


async def host_key(
    console: Console, /, *, finish: bool = False, now: bool = False, database: str | None = None
) -> None:
    """Replace the SSH host key in two steps, so that clients learn the new one before it is used.

    Run it, and restart the server, which then tells each client of both keys. When your users have all
    connected once, run it with --finish and restart again.

    Parameters
    ----------
    finish
        Switch to the key that was announced.
    now
        Switch at once, because the old key is lost or has leaked. Every client will warn.
    """
    if finish and now:
        raise UsageError("Give --finish or --now, not both.")
    settings = load_settings(console.home, database=database)
    url, keys = parse_url(settings.database_url, settings.home), KeyFolder(settings.keys_folder)
    if finish or now:
        key = (await rotate(url, keys, HOST, at_once=now)).key
        in_use, upcoming = key.fingerprint, None
        text = (
            f"From its next start the server's host key is {in_use}. Restart it, on every host.\n"
            f"A user whose client warns runs `ssh-keygen -R {known_hosts_name(settings)}` and checks that "
            "fingerprint."
        )
    else:
        current, key = await announce_host_key(url, keys)
        in_use, upcoming = current.fingerprint, key.fingerprint
        text = (
            f"The next host key is {upcoming}; {in_use} stays in use.\n"
            f"Copy {keys.path / HOST.file}{NEXT} to any other host, and restart the server.\n"
            "OpenSSH clients then learn it as they connect. Others add this to known_hosts, after the host:\n"
            f"  {public_half(key.content)}\n"
            "When all have, run: bardo rotate host-key --finish"
        )
    data = {"host_key": in_use, "next_host_key": upcoming, "public_key": public_half(key.content)}
    await console.answer(data, text)


async def sealing_key(console: Console, /, *, lost: bool = False, database: str | None = None) -> int:
    """Seal every stored secret again under a new key, in one transaction. Stop the server first.

    The old key moves to retired/ in the keys folder, since older backups need it. Exits with 1 if some
    secret did not open, and names each.

    Parameters
    ----------
    lost
        Go on without the old key. Every secret that it sealed must then be entered again.
    """
    settings = load_settings(console.home, database=database)
    keys = KeyFolder(settings.keys_folder)
    switch = await rotate(parse_url(settings.database_url, settings.home), keys, SEALING, at_once=lost)
    new = switch.key.fingerprint
    if switch.previous is None:
        lines = [f"The database had already switched to the key {new}, which is now in its place."]
    else:
        lines = [f"The sealing key is now {new}. Secrets sealed again: {switch.resealed}.", *switch.unopened]
    lines.append(f"Copy {keys.path / SEALING.file} to any other host, and back it up. Then start the server.")
    if switch.previous in keys.archived(SEALING, RETIRED):
        lines.append(f"The old key is in {keys.path / RETIRED}: backups from before now need it.")
    data = {"sealing_key": new, "resealed": switch.resealed, "unopened": switch.unopened}
    await console.answer(data, "\n".join(lines))
    return Exit.FAILED if switch.unopened else Exit.DONE
