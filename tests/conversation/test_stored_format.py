"""A log as format 1 wrote it. Never edit the two files: every later version must read them, or migrate them."""

import json
from pathlib import Path

import pytest

from segue.conversation.stored_format import Commit, Item
from tests.support.scene import SENDER, Scene

HERE = Path(__file__).parent
ROWS = [json.loads(line) for line in (HERE / "format_1.jsonl").read_text(encoding="utf-8").splitlines()]


def holds(whole, part):
    """A later version may add fields."""
    if isinstance(part, dict):
        return all(name in whole and holds(whole[name], value) for name, value in part.items())
    return len(whole) == len(part) and all(map(holds, whole, part)) if isinstance(part, list) else whole == part


def test_every_stored_field_is_read():
    for *_, body in ROWS:
        assert holds(json.loads(Commit.model_validate(body).model_dump_json(exclude_none=True)), body)


def test_the_conversation_reads_the_same_and_goes_on():
    scene = Scene("sms")
    for position, (writer, message_key, body) in enumerate(ROWS, 1):
        scene.ports.log.append(Item(SENDER, position, json.dumps(body), writer, message_key))
    assert holds(scene.events(), json.loads((HERE / "format_1_events.json").read_bytes()))
    assert scene.say("again", message_id="m-1").duplicate
    scene.turn("hi")
    assert "is submitted" in scene.transcript()[-3]


@pytest.mark.parametrize(
    ("handover", "customer_wrote_at", "unanswered", "mode"),
    [
        ({"reason": "customer_request"}, 0, 1, "BOT_ACTIVE"),
        ({"reason": "flow", "operator": "kim"}, 0, 0, "HUMAN_ACTIVE"),
        ({"reason": "flow", "operator": "kim"}, 1, 1, "HUMAN_ACTIVE"),
        ({"reason": "api"}, 0, 0, "HUMAN_ACTIVE"),
    ],
)
def test_a_handover_from_the_first_release_shows_who_waits_and_lets_them_go_back(
    handover, customer_wrote_at, unanswered, mode
):
    scene = Scene()
    now = scene.clock.now()
    handover = {"since": now, "active_at": now, **handover}
    control = {"mode": "HUMAN_ACTIVE", "active_at": now + customer_wrote_at, "handover": handover}
    scene.ports.log.append(Item(SENDER, 1, json.dumps({"at": now, "prev_seq": 0, "control": control}), "writer"))
    assert scene.listed().unanswered == unanswered
    scene.turn("Back to the bot")
    assert scene.state().mode == mode
