"""A real core in a scratch home, and users who hold real keys."""

import asyncssh

from service.accounts.core import open_core
from service.accounts.keyfiles import parse_keys
from service.accounts.users import add_user
from service.base.settings import load_settings


def scratch_core(home, **settings):
    return open_core(load_settings(home, environ={}, **settings))


def public_line(key=None):
    return (key or asyncssh.generate_private_key("ssh-ed25519")).export_public_key().decode()


async def new_user(core, name, key=None, *, admin=False):
    """Returns the caller that a login with the key would be."""
    [result] = await add_user(core, None, name, parse_keys(public_line(key)), admin=admin)
    return core.access.identify(result.key.fingerprint, "127.0.0.1")


def at_console(caller):
    """The same user on the server's own command line, where any address may be registered."""
    return type(caller)(user_id=caller.user_id, name=caller.name)
