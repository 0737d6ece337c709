"""Sessions, Turns and pages, as views of the log."""

import pytest

from segue.contracts.api import EventsQuery, SessionsQuery, TurnsQuery
from segue.contracts.errors import NotFound, Refusal
from segue.conversation.reads import read_events, read_sessions, read_turns
from tests.support.scene import SENDER, Scene, draft

CARD = {"type": "order", "id": "42", "attributes": {"price": 1.0, "count": 2, "note": None}}


def pages(scene, read, query, field, **fields):
    rows, after = [], {}
    while True:
        page = read(scene.ports, query(sender_id=SENDER, **fields, **after))
        rows += getattr(page, field)
        if page.next is None:
            return rows
        after = {"after": page.next}


def turns(scene, session_id, limit=100):
    found = pages(scene, read_turns, TurnsQuery, "turns", session_id=session_id, limit=limit)
    return [
        [[each.content for each in side] for side in (turn.user_messages, turn.assistant_messages)] for turn in found
    ]


def test_a_silence_starts_a_session_with_no_state_and_no_history():
    scene = Scene(session_timeout_minutes=0.5)
    first = scene.turn("one", object=CARD)
    scene.wait(29)
    assert scene.turn("two").session_id == first.session_id
    assert repr(scene.state().dialogue["focused_object"]["attributes"]) == repr(CARD["attributes"])
    scene.wait(30)
    third = scene.turn("three")
    assert scene.state().dialogue == {
        "active_task": None,
        "paused_tasks": [],
        "active_system_flow": None,
        "focused_object": None,
        "current_session_id": third.session_id,
    }
    assert (third.session_id != first.session_id, scene.histories[-1]) == (True, [])


@pytest.mark.parametrize("keep_open", [lambda scene: scene.say("pending"), lambda scene: scene.person("hello")])
def test_a_session_does_not_end_during_a_reply_or_a_handover(keep_open):
    scene = Scene(session_timeout_minutes=1)
    first = scene.turn("one")
    keep_open(scene)
    scene.wait(120)
    assert scene.say("two").session_id == first.session_id


@pytest.mark.parametrize("limit", [1, 2, 100])
def test_sessions_are_listed_newest_first_with_their_times(limit):
    scene = Scene(replies={"hi": draft("a", "b")})
    began = scene.clock.now()
    for _ in range(3):
        scene.turn("hi")
        scene.wait(3999)
    found = pages(scene, read_sessions, SessionsQuery, "sessions", limit=limit)
    assert [(each.started_at - began, each.last_activity_at - began) for each in found] == [
        (8_000_000, 8_001_000),
        (4_000_000, 4_001_000),
        (0, 1000),
    ]
    assert [each.closed_at for each in found] == [None, found[0].started_at, found[1].started_at]


@pytest.mark.parametrize("limit", [1, 2, 100])
def test_turns_group_bursts_late_sends_and_people(limit):
    scene = Scene("sms", {"two": draft("a", "b"), "quiet": draft()})
    session_id = scene.say("one").session_id
    scene.before("send", lambda: scene.say("three"))
    scene.turn("two")
    scene.run()
    scene.turn("quiet")
    scene.turn("help")
    scene.mode("HUMAN_ACTIVE")
    scene.say("anyone?")
    scene.say("hello?")
    scene.person("here")
    assert turns(scene, session_id, limit) == [
        [["one", "two"], ["a"]],
        [["three"], ["re:three"]],
        [["quiet"], []],
        [["help"], ["re:help"]],
        [["anyone?", "hello?"], ["here"]],
    ]


def test_a_pending_turn_joins_its_session_only_when_its_reply_is_committed():
    scene = Scene()
    session_id = scene.say("hi").session_id
    assert turns(scene, session_id) == []
    scene.run()
    assert turns(scene, session_id) == [[["hi"], ["re:hi"]]]
    assert "pending_turn" not in repr(scene.ports.log.items)


@pytest.mark.parametrize("session_id", ["nonsense", "sess_1_other", "sess_2_x", "sess_999_x", "sess_0_x"])
def test_an_unknown_session_is_not_found(session_id):
    scene = Scene()
    scene.turn("hi")
    with pytest.raises(NotFound, match="session_id"):
        turns(scene, session_id)


@pytest.mark.parametrize("limit", [1, 2, 100])
def test_paging_backwards_gives_the_same_events_down_to_an_erasure(limit):
    scene = Scene()
    scene.turn("secret")
    scene.erase()
    scene.turn("one")
    scene.person("hello")
    events, before = [], 2**53
    while before:
        page = read_events(scene.ports, EventsQuery(sender_id=SENDER, before=before, limit=limit))
        events, before = page.events + events, page.next
    assert (events, page.mode) == (scene.events(), "HUMAN_ACTIVE")


def test_a_made_up_cursor_is_refused():
    with pytest.raises(Refusal, match="after"):
        read_turns(Scene().ports, TurnsQuery(sender_id=SENDER, session_id="s", after="x"))


@pytest.mark.parametrize("limit", [1, 3, 1000])
def test_events_form_one_chain_across_pages_however_large(limit):
    scene = Scene()
    for _ in range(20):
        scene.turn("界" * 9000)
    events = pages(scene, read_events, EventsQuery, "events", limit=limit)
    assert len(events) == 41
    assert [event["prev_seq"] for event in events] == [0] + [event["seq"] for event in events[:-1]]
    assert len(read_events(scene.ports, EventsQuery(sender_id=SENDER, limit=1000)).model_dump_json().encode()) < 600_000
