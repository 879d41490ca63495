from service.ssh.admission import Admission
from service.ssh.limits import DoorLimits


def test_one_address_cannot_take_every_place_for_logins():
    admission = Admission(DoorLimits(strangers_per_address=2))

    assert [admission.arrive("a") for _ in range(2)] == [None, None]
    assert "from this address" in admission.arrive("a")
    assert admission.arrive("b") is None


def test_people_who_have_signed_in_leave_room_for_their_colleagues():
    admission = Admission(DoorLimits(strangers_per_address=1))

    for _ in range(5):
        assert admission.arrive("office") is None
        admission.sign_in("office")


def test_a_full_server_has_room_again_when_someone_leaves():
    admission = Admission(DoorLimits(connections=1))
    admission.arrive("a")
    admission.sign_in("a")
    assert "its limit" in admission.arrive("b")

    admission.leave("a", signed_in=True)

    assert admission.arrive("b") is None


def test_an_address_that_keeps_failing_is_slowed_for_a_while():
    admission = Admission(
        DoorLimits(failures_per_address=3, failure_window_seconds=60, failure_delay_seconds=2)
    )
    for now in range(3):
        assert admission.delay("a", now) == 0
        admission.fail("a", now)

    assert (admission.delay("a", 3), admission.delay("b", 3), admission.delay("a", 61)) == (2, 0, 0)
