"""P7, the event chain, live frames and erasure."""

from itertools import pairwise

from tests.simulation.cloud import SERVICES
from tests.simulation.evidence import require

# An hour's outage uses about 21 of a report's 30 receives. Each reporter that dies uses one more.
SPARE_RECEIVES = 8


def events_form_a_chain(seen):
    start = {"seq": 0, "timestamp": 0, "generation": 0}
    for earlier, later in pairwise([start, *seen.events]):
        previous = 0 if later["type"] == "conversation_erased" else earlier["seq"]
        require(later["prev_seq"] == previous and later["seq"] > earlier["seq"], "chain: broken at", later["seq"])
        require(later["timestamp"] >= earlier["timestamp"], "chain: time goes back at", later["seq"])
    for earlier, later in pairwise([start | {"position": 0}, *seen.stops]):
        rises = later["generation"] > earlier["generation"] or later["position"] == earlier["position"]
        require(rises, "chain: the generation does not rise at", later["seq"])


def a_watcher_is_pushed_every_event(seen):
    """Unless the worker that committed it came to harm first."""
    for call in (call for call in seen.calls("watch") if call.ended):
        for event in (event for event in seen.events if call.ended < event["landed"] < call.request):
            worker = seen.record.puts[event["position"] - 1].worker
            require(event["seq"] in seen.record.pushed or worker.troubled, "live: never pushed:", event["seq"])


def every_event_is_reported(seen):
    if not seen.reported:
        return
    heard = {
        event["seq"]: event for call in seen.calls("history") if not call.error for event in call.request["events"]
    }
    for event in seen.readable():
        require(heard.get(event["seq"], {}).get("event_id") == event["event_id"], "P7: never reported:", event["seq"])


def only_refused_reports_are_dead_letters(seen):
    crashed = {call.worker.name for kind in SERVICES for call in seen.calls(kind) if call.worker.troubled}
    if "report outage" in seen.record.faults and len(crashed) >= SPARE_RECEIVES:
        return
    for report in seen.record.dead_letters:
        held = [event["seq"] for event in seen.events if report.first <= event["position"] <= report.last]
        require(report.service == "history" and seen.refused_seq in held, "P7: a dead letter, and not refused:", report)


def the_status_service_ends_up_right(seen):
    if not seen.reported:
        return
    heard = {call.request["seq"]: call.request["mode"] for call in seen.calls("status") if not call.error}
    for event in seen.readable():
        if event["type"] == "mode_changed":
            require(heard.get(event["seq"]) == event["mode"], "P7: no status call for", event["seq"])
    believed = heard[max(heard)] if heard else "BOT_ACTIVE"
    require((believed == "HUMAN_ACTIVE") == bool(seen.with_person()), "P7: the status service is left at", believed)


def erased_text_is_gone(seen):
    floor = seen.floor()
    if not floor:
        return
    require(not any(item.body for item in seen.table[: floor - 1]), "erasure: items were never blanked")
    positions = {event["seq"]: event["position"] for event in seen.events}
    shown = [(call, call.request["events"]) for call in seen.calls("history")]
    for call, events in shown + [(call, call.answer or []) for call in seen.calls("read")]:
        oldest = min((positions[event["seq"]] for event in events), default=floor)
        require(oldest >= seen.floor(call.known), "erasure:", call.worker.name, "showed what was erased")
    for name, events in seen.replies.items():
        asked_at = seen.requests[name][0].seen
        require(seen.floor(asked_at) == seen.floor(events[-1]["position"]), "erasure: a reply outlived it")
    for event in seen.of("human_message"):
        sends = [call for call in seen.calls("send") if call.worker is seen.record.puts[event["position"] - 1].worker]
        erased = sends and seen.floor(sends[-1].seen) != seen.floor(event["position"])
        require(not erased, "erasure: a person's send outlived it")


ORACLES = (
    events_form_a_chain,
    a_watcher_is_pushed_every_event,
    every_event_is_reported,
    only_refused_reports_are_dead_letters,
    the_status_service_ends_up_right,
    erased_text_is_gone,
)
