"""P12: whoever gets no reply is on the handover list, and is told of a long wait or a stalled reply."""

from segue.conversation.rules.phrases import PASSING_ON, STILL_WAITING
from tests.simulation.evidence import is_handover, require, squeezed

BY_PEOPLE = ("api", "human_message")
WARNINGS = ("action_unknown", "outcome_not_delivered")


def row_at(seen, position=float("inf")):
    """Replays the published events on a model of one row."""
    row, with_person = None, False
    for event in seen.readable(position):
        if is_handover(event):
            since = row["since"] if row else event["timestamp"]
            warned = row and row["reason"] in WARNINGS and event["reason"] != "action_unknown"
            reason = row["reason"] if warned else event["reason"]
            row, with_person = {"since": since, "reason": reason, "operator": None, "unanswered": 0}, True
        elif event["type"] == "mode_changed":
            still_waits = row and event["reason"] != "api" and (row["unanswered"] or not row["operator"])
            row, with_person = (row | {"operator": None} if still_waits else None), False
        elif event["type"] == "follow_up":
            opened = {"since": event["timestamp"], "reason": event["reason"], "operator": None, "unanswered": 0}
            row = (row or opened) | {"reason": event["reason"]} if event["status"] == "open" else None
        elif event["type"] == "human_message" and with_person:
            row |= {"operator": event["operator"], "unanswered": 0}
        elif event["type"] == "user_message" and with_person:
            row["unanswered"] += 1
    return row


def the_list_shows_who_needs_a_person(seen):
    listed, row = seen.listed and seen.listed.handover, row_at(seen)
    require(bool(listed) == bool(row), "P12: the list shows", listed, "and not", row)
    if listed:
        shown = listed.model_dump(include=set(row))
        # Until a person writes, the count also holds the messages that led to the handover.
        counted = min(listed.unanswered, row["unanswered"]) if not row["operator"] else listed.unanswered
        require(shown | {"unanswered": counted} == row, "P12: the list shows", listed, "and not", row)


def a_wait_for_a_person_is_told(seen):
    """The schedule has run until every timer was due."""
    handover = seen.with_person()
    if handover and handover["reason"] not in BY_PEOPLE and not _person_wrote_after(seen, handover):
        require(_told(seen, handover, STILL_WAITING.en), "P12: nobody came, and the customer was not told")
    for event in (event for event in seen.notices if "nobody" in event["content"]):
        began = next(filter(is_handover, seen.of("mode_changed")))["timestamp"]
        require(event["timestamp"] - began >= seen.settings.handover_wait_minutes * 60_000, "P12: told too early")


def a_stalled_reply_brings_a_person(seen):
    for event in seen.of("delivery_failed"):
        if event["reason"] == "stalled" and not (event["segment_id"] or "").startswith("notice"):
            handover = seen.with_person(event["position"])
            listed = seen.office_is_closed(event["timestamp"]) and row_at(seen, event["position"])
            require(handover or listed, "P12: a reply stalled, and no person was asked for")
            if handover and handover is seen.with_person() and not _person_wrote_after(seen, handover):
                require(_told(seen, handover, PASSING_ON.en, STILL_WAITING.en), "P12: a stalled reply was not told")


def an_outcome_that_is_refused_blocks_no_reply(seen):
    if "outcome refused" in seen.record.faults:
        require("Hello" in squeezed(event["content"] for event in seen.of("bot_message")[-12:]), "P12: still blocked")


def every_timer_rings(seen):
    require(not seen.record.control().timers, "rest: a timer never rang")


def _person_wrote_after(seen, handover):
    return any(event["seq"] > handover["seq"] for event in seen.of("human_message"))


def _told(seen, handover, *texts):
    said = squeezed(event["content"] for event in seen.notices if event["seq"] > handover["seq"])
    failed = (e for e in seen.of("delivery_failed") if e["seq"] > handover["seq"] and "notice" in str(e["segment_id"]))
    return any(squeezed(text) in said for text in texts) or any(failed)


ORACLES = (
    the_list_shows_who_needs_a_person,
    a_wait_for_a_person_is_told,
    a_stalled_reply_brings_a_person,
    an_outcome_that_is_refused_blocks_no_reply,
    every_timer_rings,
)
