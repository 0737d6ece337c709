"""P6, people's messages and sessions."""

from itertools import pairwise

from tests.simulation.evidence import require


def modes_take_turns(seen):
    modes = ["BOT_ACTIVE", *(event["mode"] for event in seen.of("mode_changed"))]
    require(all(earlier != later for earlier, later in pairwise(modes)), "P6: a mode was set twice running:", modes)
    for call in seen.calls("mode"):
        if call.answer:
            has_it = bool(seen.with_person(call.worker.seen))
            require(has_it == (call.request.mode == "HUMAN_ACTIVE"), "P6: answered and not set:", call.request.mode)


def a_persons_phase_is_not_the_bots_to_answer(seen):
    for call in seen.calls("agent"):
        require(not seen.with_person(call.known), "P6: the agent was asked while a person had the conversation")
        since = max((event["seq"] for event in seen.of("mode_changed") if event["position"] <= call.seen), default=0)
        own = {event["content"] for event in seen.of("user_message") if event["seq"] > since}
        require(own.issuperset(call.request.messages), "P6: a person has had", call.request.messages)


def the_bots_handover_completes(seen):
    for position, call in seen.requests_for_a_person.items():
        if not seen.office_is_closed(seen.timestamp(position)):
            stop = seen.stop_of(call.request.generation)
            require(stop and stop["type"] != "user_message", "P6: no handover followed", call.answer)


def a_persons_message_is_recorded_once(seen):
    for call in seen.calls("person"):
        request = call.request
        by_erasure = {}
        for event in seen.of("human_message"):
            if event["message_id"] == request.message_id:
                by_erasure.setdefault(seen.floor(event["position"]), []).append(event["content"])
        for parts in by_erasure.values():
            require(len(parts) == len(set(parts)), "P4: a person's message was recorded twice:", parts)
            require(request.text not in parts[:-1], "P4: a person's message went on after its end:", parts)
        if call.answer and not seen.floor():
            whole = "".join(by_erasure.get(0, ())).endswith(request.text)
            require(whole, "P4: answered 200 and not recorded whole:", request.text)
    for call in seen.calls("send"):
        if call.request["role"] == "human":
            require(seen.with_person(call.seen), "P6: a person wrote without taking over")


def sessions_end_only_in_silence(seen):
    for event in seen.of("session_started"):
        before = seen.readable(event["position"] - 1)
        if any(trigger["position"] == event["position"] for trigger in seen.of("trigger")):
            before = _before_triggers_alone(before)
        earlier = [each for each in before if "role" in each or each["type"] == "session_started"]
        if earlier:
            silence = event["timestamp"] - earlier[-1]["timestamp"]
            require(silence >= seen.settings.session_timeout_minutes * 60_000, "session: ended after", silence, "ms")
            require(not seen.with_person(event["position"]), "session: ended while a person had it")


def _before_triggers_alone(events):
    """Without all that followed the session's first trigger since the customer or a person last wrote."""
    signs_of_life = ("user_message", "human_message", "session_started")
    last = max((event["seq"] for event in events if event["type"] in signs_of_life), default=0)
    first = next((event for event in events if event["type"] == "trigger" and event["seq"] > last), None)
    return [event for event in events if not first or event["seq"] < first["seq"]]


def no_notice_follows_a_persons_message(seen):
    for call in seen.calls("send"):
        if call.request["delivery_id"].startswith("not_") and (handover := seen.with_person(call.seen)):
            wrote = [e for e in seen.of("human_message") if handover["seq"] < e["seq"] and e["position"] <= call.seen]
            require(not wrote, "P6: a notice was sent to a customer whom a person had answered")


ORACLES = (
    modes_take_turns,
    a_persons_phase_is_not_the_bots_to_answer,
    the_bots_handover_completes,
    a_persons_message_is_recorded_once,
    sessions_end_only_in_silence,
    no_notice_follows_a_persons_message,
)
