"""From the stream to the history and status services."""

from segue.contracts.errors import CallFailed
from segue.reporting.message_reporter import Queued, forward
from tests.support.scene import SENDER, Scene


def one_by_one(scene, tries):
    return [Queued(scene.relayed([item]).reports[0], tries) for item in scene.ports.log.items[SENDER]]


def refusing(status, word=""):
    def post(body, webhook_id):
        if word in str(body):
            raise CallFailed(f"HTTP {status}", status=status)

    return post


def test_neighbouring_reports_go_in_one_call():
    scene, bodies = Scene(), []
    scene.turn("one")
    scene.turn("two")
    outcome = forward(scene.ports, lambda body, _: bodies.append(body), one_by_one(scene, tries=1))
    assert (outcome.done, bodies) == (4, [{"events": scene.events()}])


def test_pauses_grow_from_a_second_and_thirty_tries_outlast_an_hour():
    scene = Scene()
    scene.turn("hi")
    outcomes = [forward(scene.ports, refusing(503), one_by_one(scene, tries)) for tries in range(1, 30)]
    assert [outcome.pause_seconds for outcome in outcomes[:4]] == [1, 2, 4, 8]
    assert sum(outcome.pause_seconds for outcome in outcomes) > 100 * 60
    assert not any(outcome.done for outcome in outcomes)


def test_only_the_refused_report_is_parked():
    scene = Scene()
    scene.say("good")
    scene.say("poison")
    scene.say("good")
    assert forward(scene.ports, refusing(400, "poison"), one_by_one(scene, tries=3)).done == 1
    outcome = forward(scene.ports, refusing(400, "poison"), one_by_one(scene, tries=4))
    assert (outcome.done, [report.first for report in outcome.parked]) == (3, [2])


def test_a_queued_report_has_no_text_and_tells_nothing_after_an_erasure():
    scene = Scene()
    scene.turn("secret")
    line = one_by_one(scene, tries=2)
    scene.erase()
    assert "secret" not in repr(line)
    assert forward(scene.ports, refusing(503), line).done == 2


def test_the_status_service_hears_of_each_change_of_hands():
    scene, bodies = Scene(), []
    scene.mode("HUMAN_ACTIVE")
    scene.mode("BOT_ACTIVE")
    line = [Queued(report, 1) for report in scene.relayed().reports if report.service == "status"]
    forward(scene.ports, lambda body, _: bodies.append(body), line)
    assert bodies == [
        {"session_id": None, "sender_id": SENDER, "mode": "HUMAN_ACTIVE", "seq": 10},
        {"session_id": None, "sender_id": SENDER, "mode": "BOT_ACTIVE", "seq": 20},
    ]


def test_only_unfinished_work_is_checked_on():
    scene = Scene()
    scene.say("hi")
    assert len(scene.relayed().checks) == 1
    scene.run()
    assert scene.relayed().checks == []


def test_a_report_that_is_too_large_is_sent_in_parts():
    scene, taken = Scene(), []
    for text in "abcde":
        scene.turn(text)

    def post(body, webhook_id):
        if len(body["events"]) > 2:
            raise CallFailed("HTTP 413", status=413)
        taken.extend(body["events"])

    outcome = forward(scene.ports, post, one_by_one(scene, tries=1))
    assert (outcome.done, outcome.parked, taken) == (10, [], scene.events())
