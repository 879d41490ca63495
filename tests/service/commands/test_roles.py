"""Every order against every role."""

import msgspec

from golem.extension.catalog import ACTIONS
from golem.orders import CancelPermit, FollowUp, Halt, NameSuccessor, Resume, Steer, Wake
from golem.roles import Role
from service.accounts.grants import set_grant
from tests.support.accounts import new_user

RESPONDERS = {"halt", "wake", "cancel"}
STEERERS = {"steer", "followup", "resume", "strategy.adjust", "dream.force", "dream.incubate"}
STEERERS |= {"hypothesis.flag", "entry.flag"}
ALLOWED = {
    None: lambda kind: False,
    Role.VIEWER: lambda kind: False,
    Role.RESPONDER: lambda kind: kind in RESPONDERS,
    Role.STEERER: lambda kind: kind in RESPONDERS | STEERERS,
    Role.OWNER: lambda kind: True,
}


def example(action):
    def value(kind):
        if isinstance(kind, msgspec.inspect.Metadata):
            return value(kind.type)
        if isinstance(kind, msgspec.inspect.LiteralType):
            return kind.values[0]
        return {"StrType": "a1", "BoolType": True}.get(type(kind).__name__, 1)

    fields = msgspec.inspect.type_info(action).fields
    return action(**{field.name: value(field.type) for field in fields if field.required})


async def test_an_order_reaches_the_golem_only_from_a_role_that_may_give_it(harness):
    permit = harness.sim.force_permit()
    await harness.caught_up()
    orders = [Steer("buy"), FollowUp("buy"), Halt(), Resume(), Wake(), CancelPermit(permit)]
    orders += [example(action) for action in ACTIONS]

    for role, may in ALLOWED.items():
        caller = (
            harness.ops
            if role is Role.OWNER
            else await new_user(harness.core, role.label if role else "nobody")
        )
        if role not in (None, Role.OWNER):
            await set_grant(
                harness.core, harness.ops, harness.key, harness.core.access.user(caller.name), role
            )
        arrived = set()
        for order in orders:
            before = len(harness.sim.commands)
            if may(order.kind):
                harness.sim.cut_before_effect()  # so that it lives through its own kill
            receipt = await harness.send(order, caller)
            if len(harness.sim.commands) > before:
                arrived.add(order.kind)
            elif role is None:
                assert "not found" in receipt.reason
            else:
                assert (receipt.outcome, order.role.label in receipt.reason) == ("refused", True), receipt
        assert arrived == {order.kind for order in orders if may(order.kind)}, role

        naming = await harness.send(NameSuccessor("heir", "nowhere"), caller)
        assert ("not an http" in naming.reason) == (role is Role.OWNER)

    assert not harness.sim.effects
