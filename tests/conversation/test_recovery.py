"""Recover and erasure."""

import pytest

from segue.contracts.api import TurnsQuery
from segue.contracts.errors import NotFound, Undelivered
from segue.conversation.reads import read_turns
from tests.support.scene import SENDER, Crash, Scene, crash, draft, failing


def test_a_reply_that_never_started_is_started_but_a_slow_one_is_left_alone():
    scene = Scene()
    scene.before("start", failing(ConnectionError()))
    scene.say("hi")
    scene.wait(60)
    assert (scene.check(), scene.recorder.started) == (10, [])
    scene.wait(10)
    scene.check()
    scene.check()
    assert (scene.recorder.started, scene.measured("stalled_reply_count")) == ([(SENDER, 1)], [1])
    scene.run()
    assert not scene.check()


def test_an_old_check_starts_the_current_generation():
    scene = Scene()
    scene.say("one")
    scene.say("two")
    scene.wait(70)
    scene.check(generation=1)
    assert scene.recorder.started[-1] == (SENDER, 2)
    assert len(scene.recorder.started) == 3


def test_no_reply_arrives_hours_late():
    scene = Scene(replies={"one": draft("a", "b", "c")})
    scene.say("one")
    scene.respond()
    scene.wait(3600)
    assert not scene.check()
    scene.run()
    assert scene.transcript()[:-1] == ["> one", "< a", "failed b, dropped ['c']", "HUMAN_ACTIVE"]


def test_a_persons_expired_claim_is_ended():
    scene = Scene()
    scene.before("send", crash)
    with pytest.raises(Crash):
        scene.person("hello", channel="sms", message_id="m")
    assert scene.check()
    scene.wait(10)
    assert not scene.check()
    assert scene.transcript() == ["HUMAN_ACTIVE", "failed m, dropped []"]


def test_erasure_hides_everything_at_once_and_the_sweep_blanks_it():
    scene = Scene()
    session = scene.turn("secret", message_id="m", object={"type": "order", "id": "secret"}).session_id
    scene.erase()
    assert [(event["type"], event["prev_seq"]) for event in scene.events()] == [("conversation_erased", 0)]
    assert "secret" not in scene.state().model_dump_json()
    with pytest.raises(NotFound):
        read_turns(scene.ports, TurnsQuery(sender_id=SENDER, session_id=session))
    assert scene.turn("secret", message_id="m").duplicate
    assert not scene.check(sweep=True)
    assert scene.turn("secret", message_id="m").duplicate
    scene.turn("anew")
    assert "secret" not in repr(scene.ports.log.items)
    assert (scene.transcript(), scene.histories[-1]) == (["erased", "> anew", "< re:anew"], [])


def test_a_long_sweep_goes_on_where_the_last_one_stopped(monkeypatch):
    monkeypatch.setattr("segue.conversation.erasure.SWEEP_PAGE", 10)
    scene = Scene(messages_per_minute=1000)
    for _ in range(300):
        scene.say("secret")
    scene.erase()
    log, read = scene.ports.log, []
    log.blank([item for item in log.items[SENDER][:251] if item.position != 243])
    log.read = lambda *args, whole=log.read: read.extend(items := whole(*args)) or items
    assert not scene.check(sweep=True)
    assert ("secret" in repr(log.items), len(read) < 100) == (False, True)


@pytest.mark.parametrize(("io", "text"), [("agent", "secret"), ("send", "secret"), ("action", "refund")])
def test_work_under_way_leaves_nothing_after_an_erasure(io, text):
    scene = Scene("sms")
    scene.before(io, lambda: (scene.erase(), scene.check(sweep=True)))
    scene.turn(text)
    scene.turn("anew")
    assert scene.transcript() == ["erased", "> anew", "< re:anew"]


def test_a_persons_message_under_way_is_not_recorded_after_an_erasure():
    scene = Scene()
    scene.before("send", scene.erase)
    with pytest.raises(Undelivered):
        scene.person("secret", channel="sms")
    assert scene.transcript() == ["erased", "BOT_ACTIVE"]
    assert scene.handover_list.controls[SENDER].handover is None


def test_the_rest_of_a_persons_message_does_not_reopen_an_erased_conversation():
    scene = Scene(channels={"sms": {"max_bytes": 8}})
    scene.before("append", None, None, scene.erase)
    with pytest.raises(Undelivered, match="erased"):
        scene.person("first secret", channel="sms")
    assert (scene.transcript(), scene.sent()) == (["erased", "BOT_ACTIVE"], ["first "])


def test_a_reader_that_meets_a_blanked_item_loads_again():
    scene = Scene()
    scene.turn("secret", message_id="m")
    find = scene.ports.log.find

    def find_then_erase(*args):
        found, scene.ports.log.find = find(*args), find
        scene.erase()
        scene.check(sweep=True)
        return found

    scene.ports.log.find = find_then_erase
    assert scene.say("secret", message_id="m").seq == scene.events()[0]["seq"]
