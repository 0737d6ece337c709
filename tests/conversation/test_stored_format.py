"""A log as format 1 wrote it. Never edit the two files: every later version must read them, or migrate them."""

import json
from pathlib import Path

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
