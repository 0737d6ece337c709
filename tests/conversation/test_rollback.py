"""A log that a newer version wrote, with fields and events that this one does not know."""

import json
from types import SimpleNamespace

import pytest

from segue.contracts.api import SessionsQuery, TurnsQuery
from segue.contracts.events import for_customer
from segue.conversation.jobs import Check, Report
from segue.conversation.reads import read_sessions, read_turns
from segue.conversation.stored_format import Commit, Item
from segue.reporting.relay import relay
from tests.conversation.test_stored_format import ROWS, holds
from tests.support.scene import SENDER, Scene

# These hold whatever their sender put in them, so they have no fields of Segue's.
FREE_FORM = {"slots", "args", "attributes", "metadata", "attachments", "response"}
NEW_EVENT = {"type": "rated", "stars": 5}


def with_new_fields(value):
    if isinstance(value, dict):
        return {name: part if name in FREE_FORM else with_new_fields(part) for name, part in value.items()} | {"new": 1}
    return list(map(with_new_fields, value)) if isinstance(value, list) else value


def from_a_newer_version(body):
    body = with_new_fields(body)
    if "dialogue" in body:
        body["dialogue"]["active_system_flow"] = {"flow_id": "system_rating", "scale": 5}
    return body | {"events": body["events"] or [NEW_EVENT]}


@pytest.fixture
def scene():
    scene = Scene("sms")
    for position, (writer, message_key, body) in enumerate(ROWS, 1):
        scene.ports.log.append(Item(SENDER, position, json.dumps(from_a_newer_version(body)), writer, message_key))
    return scene


@pytest.mark.filterwarnings("error")
def test_every_unknown_field_and_event_is_kept(scene):
    for item in scene.ports.log.items[SENDER]:
        written = Commit.model_validate_json(item.body).model_dump_json(exclude_none=True)
        assert holds(json.loads(written), json.loads(item.body))


def test_the_conversation_goes_on_and_its_next_commits_keep_the_unknown_fields(scene):
    scene.turn("hi", object={"type": "order", "id": "1"})
    assert scene.transcript()[-1] == "< re:hi"
    written = [json.loads(item.body) for item in scene.ports.log.items[SENDER][len(ROWS) :]]
    assert all(body["control"]["new"] == 1 for body in written)


def test_unknown_events_are_listed_and_hidden_from_customers(scene):
    event, *_ = scene.events("rated")
    assert (event["stars"], for_customer(event)["type"]) == (5, "hidden")


def test_it_can_be_read_relayed_and_erased(scene):
    sessions = read_sessions(scene.ports, SessionsQuery(sender_id=SENDER)).sessions
    assert read_turns(scene.ports, TurnsQuery(sender_id=SENDER, session_id=sessions[-1].session_id)).turns
    assert scene.state().generation
    queues = SimpleNamespace(send=lambda reports, checks: None)
    assert relay(scene.ports.log.items[SENDER], ["history"], queues, scene.handover_list)
    scene.erase()
    scene.check(sweep=True)
    assert '"new"' not in repr(scene.ports.log.items)


def test_a_queued_job_may_have_unknown_fields():
    assert Check.model_validate_json('{"sender_id": "a", "generation": 1, "new": 1}').generation == 1
    assert (
        Report.model_validate_json('{"service": "status", "sender_id": "a", "first": 1, "last": 2, "new": 1}').last == 2
    )
