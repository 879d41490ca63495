"""Frees what has ended by its reference count, since a server does not look for cycles among old objects."""


def dismantle(*ended: object) -> None:
    """Take every attribute from objects that nothing will use again, and so every cycle through them."""
    for one in ended:
        vars(one).clear()
