"""The simulation can fail: with any one of the protocol's rules taken out, it finds a broken promise."""

import pytest

from segue.bot.flows import apply_commands, consent, messages, tasks
from segue.contracts import events
from segue.conversation import handover, reads
from segue.conversation import listeners as watching
from segue.conversation.change import Conversation
from segue.conversation.reply import _Worker
from segue.conversation.rules import (
    action_runs,
    admission,
    effects,
    interrupt_manager,
    planning,
    progress,
    segment_dispatcher,
    sends,
    unseen,
)
from segue.conversation.rules import session_mode_manager as modes
from segue.conversation.writer import ConversationWriter
from segue.in_memory import MemoryHandoverList, MemoryLog
from segue.reporting import relay
from tests.simulation.mutation import require_caught

# The rule: the promises that rest on it, the function that holds it, its text there, and what replaces that.
SCRIPTED = {
    "a put needs its position free": (
        "P1 P2 P4 chain", MemoryLog.append,
        "items = self.items[item.sender_id]",
        "items = self.items[item.sender_id]; item = item._replace(position=len(items) + 1)",
    ),
    "a worker stops at a newer generation": (
        "P2 P5", progress.next_step, "control.generation != generation", "False",
    ),
    "decide again after a conflict": (
        "P1 P2 P4 chain", ConversationWriter._store,
        "if not self.ports.log.append(item):\n        return False",
        "while not self.ports.log.append(item):\n        item = item._replace(position=item.position + 1)",
    ),
    "load again after the merge window": (
        "P5 P6", _Worker._sleep_until, "self.writer.forget()", "pass",
    ),
    "load again after waiting for an effect": (
        "P5", _Worker.run, "self.writer.forget()", "pass",
    ),
    "load again before the agent's second try": (
        "P5 P6", _Worker._look_again, "self.writer.forget()", "pass",
    ),
    "a put knows its own writer token": (
        "P1", MemoryLog.append,
        "if item.position > len(items):",
        "if item.position <= len(items):\n            return False\n        else:",
    ),
    "a tombstone raises the generation": (
        "chain", interrupt_manager.erase, "before.generation + 1", "before.generation",
    ),
    "a tombstone clears the effect in flight": (
        "erasure", interrupt_manager.erase,
        "floor=change.position", "floor=change.position, effect=before.effect",
    ),
    "reads stop at a tombstone": (
        "erasure", Conversation.forwards, "max(first, self.control.floor)", "max(first, 1)",
    ),
    "a watcher's mark is committed": (
        "live", watching.watch, "SPARE_WATCH_MS, True", "SPARE_WATCH_MS, False",
    ),
    "the list keeps the newest seq": (
        "P12", MemoryHandoverList.update, "key=lambda each: each.seq", "key=lambda each: each is control",
    ),
    "a plan needs its generation to stand": (
        "P1 P2 P5 P6", _Worker._use_draft,
        "not change.control.asks_the_same_as(asked)",
        "change.control != asked and "
        "(change.control.generation == self.generation or not change.control.turn)",
    ),
    "a generation is planned once": (
        "P1 P5", _Worker._use_draft,
        "not change.control.asks_the_same_as(asked)", "change.control.generation != self.generation",
    ),
    "a user message is followed by a check": (
        "rest", relay._opens_work, "opens_turn or", "",
    ),
    "a person's claim is followed by a check": (
        "rest", relay._opens_work, 'effect.kind == "human"', "False",
    ),
    "a send is settled under a newer generation": (
        "P4", effects.release,
        "change.control.effect != effect", "change.control.effect != effect or "
        "change.conversation.at(effect.claim_position).control.generation != change.control.generation "
        " and change.now < effect.lease_until",
    ),
    "only the claim in flight is settled": (
        "P2 P3 P4 P5 erasure", effects.release, "change.control.effect != effect", "False",
    ),
    "an expired send counts as a try": (
        "P3", progress._end_expired_effect, "retryable=True", "busy=True",
    ),
    "an expired send is not a delivered one": (
        "P4", progress._end_expired_effect, 'CallFailed("no outcome was recorded", retryable=True)', "None",
    ),
    "a handover clears the unanswered messages": (
        "P6", modes.hand_over, "= (None, None)", "= (control.turn, None)",
    ),
    "the bot's handover outlives an interruption": (
        "P6", interrupt_manager.accept, "modes.end_reply(change)", "control.handover_reason = None",
    ),
    "the bot's handover outlives a failed send": (
        "P6", segment_dispatcher.abandon,
        "modes.end_reply(change)", "change.control.handover_reason = None; modes.end_reply(change)",
    ),
    "a busy channel is tried again": (
        "P3", sends.next_try_at, "if failure.busy:", "if failure.busy and tries.busy < 2:",
    ),
    "Retry-After is obeyed": (
        "P3", sends.next_try_at, "max(failure.retry_after_ms,", "max(0,",
    ),
    "an erased message is still a duplicate": (
        "P1", ConversationWriter.find_message,
        "if positions else", "if positions and max(positions) >= conversation.control.floor else",
    ),
    "a timer is followed by a check": (
        "P12", relay._check_timers, "started_at=commits", "started_at=()",
    ),
    "a notice is followed by a check": (
        "rest", relay._opens_work, "gives_notice or", "",
    ),
    "a person's message ends the wait": (
        "P6", modes.note_person_message, "stop_waiting(change)", "pass",
    ),
    "whoever still waits stays listed": (
        "P12", modes.take_back, "handover.unanswered or not handover.was_answered", "False",
    ),
    "the list counts unanswered messages": (
        "P12", modes.note_customer_message, "unanswered + 1", "unanswered",
    ),
    "a stalled reply brings a person": (
        "P12", progress._give_up, 'control.handover_reason or "stalled"', "None",
    ),
    "a conversation has one channel": (
        "P13", admission.require_own_channel, "not change.settings.shared_sender_ids", "False",
    ),
    "a token reads only its own channel": (
        "P13", reads.customer_view, "change.settings.shared_sender_ids", "True",
    ),
    "a token reads only some fields": (
        "P13", events.for_customer, " if name in fields", "",
    ),
    "a person's message needs a channel": (
        "P13", handover.send_human_message, "control.own_channel", "control.channel",
    ),
    "a send in doubt is called unknown": (
        "P13", sends.record_failure, '"unknown" if unknown else "failed"', '"failed"',
    ),
}  # fmt: skip
FLOWS = {
    "an action's claim saves the state": (
        "P8", planning.claim_action, "_save_state(change, draft)", "pass",
    ),
    "an action's claim consumes its messages": (
        "P8 rest", planning.claim_action, "unanswered_from=left[0] if left else change.position, ", "",
    ),
    "an outcome outlives a fallback": (
        "P8", planning._shaped, "unseen.with_owed(change, segments)", "segments",
    ),
    "an outcome outlives its session": (
        "P8", unseen.keep_only_owed, "owed_outcomes(change)", "[]",
    ),
    "an expired action keeps its key": (
        "P8 P10", planning.claim_action_again, "expired.key", "expired.key + '0'",
    ),
    "a send in doubt keeps its delivery id": (
        "P3", segment_dispatcher.dispatch, "unseen.earlier_delivery_id(change, segment)", "None",
    ),
    "later messages are read before an action": (
        "P10", messages._look_ahead, "if objection < unread_from:", "if False:",
    ),
    "a hesitation is an objection": (
        "P10", consent.stops_action, 'kind != "wait" and is_only_friendly(text)', "True",
    ),
    "a task needs the customer's word": (
        "P10", tasks._stop_for_action, "not (task.agreed or _is_agreed_in_call(task, flow))", "False",
    ),
    "a yes needs a question that was seen": (
        "P10", apply_commands._allowed, "set() if question_seen or is_meant else {asked}", "set()",
    ),
    "an action in doubt is not run again": (
        "P10", action_runs.is_blocked, "earlier is not None", "False",
    ),
    "a refused outcome is given up": (
        "P12", unseen.count_refusal, "change.control.refusals >= MAX_REFUSALS", "False",
    ),
    "a person is told of an undelivered outcome": (
        "P8", segment_dispatcher._record_failure,
        "modes.ask_for_follow_up(change, modes.OUTCOME_NOT_DELIVERED)", "pass",
    ),
    "a late result replaces an owed doubt": (
        "P1 P5", unseen.with_owed, "change.control.late_results.items()", "()",
    ),
    "a late result is recorded": (
        "P13", action_runs.record_late, 'status == "unknown"', "True",
    ),
}  # fmt: skip
BY_THEME = {"scripted": SCRIPTED, "flows": FLOWS}


@pytest.mark.parametrize(("theme", "rule"), [(theme, rule) for theme, rules in BY_THEME.items() for rule in rules])
def test_a_missing_rule_is_caught(theme, rule):
    require_caught(theme, *BY_THEME[theme][rule])
