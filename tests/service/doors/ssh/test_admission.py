from service.doors.ssh.admission import Admission
from service.doors.ssh.limits import DoorLimits
from service.net.rate_limiter import address_block


def enter(admission, user_id, *, admin=False):
    admission.arrive("office")
    return admission.sign_in("office", user_id, admin=admin)


def test_one_address_cannot_take_every_place_for_logins():
    admission = Admission(DoorLimits(pending_per_address=2))

    assert [admission.arrive("a") for _ in range(2)] == [None, None]
    assert "from this address" in admission.arrive("a")
    assert admission.arrive("b") is None


def test_an_office_of_two_hundred_may_arrive_at_once_and_again():
    admission = Admission(DoorLimits())

    for _ in range(2):
        assert {admission.arrive("office") for _ in range(200)} == {None}
        assert admission.address_to_evict() is None
        assert {admission.sign_in("office", user, admin=False) for user in range(200)} == {None}


def test_a_full_server_keeps_places_for_admins_and_has_room_when_someone_leaves():
    admission = Admission(DoorLimits(connections=1, admin_reserve=1))
    assert enter(admission, 1) is None
    assert "its limit" in enter(admission, 2)
    assert enter(admission, 3, admin=True) is None
    assert "its limit" in enter(admission, 3, admin=True)

    admission.leave("office", 1)
    admission.leave("office", 3)

    assert enter(admission, 2) is None


def test_one_user_cannot_fill_the_server():
    admission = Admission(DoorLimits(connections_per_user=1))
    enter(admission, 1)

    assert "one user's limit" in enter(admission, 1)
    assert enter(admission, 2) is None


def test_an_address_that_keeps_failing_is_slowed_for_a_while():
    admission = Admission(
        DoorLimits(failures_per_address=3, failure_window_seconds=60, failure_delay_seconds=2)
    )
    for now in range(3):
        assert admission.delay("a", now) == 0
        admission.fail("a", now)

    assert (admission.delay("a", 3), admission.delay("b", 3), admission.delay("a", 61)) == (2, 0, 0)


def test_an_ipv6_network_counts_as_one_address():
    assert address_block("2001:db8::1") == address_block("2001:db8::ffff") != address_block("2001:db8:1::1")
    assert address_block("::ffff:192.0.2.1") == address_block("192.0.2.1") != address_block("192.0.2.2")
