"""More mutations like those of `test_mutations`: for triggers, nudges, the customer and office hours."""

import pytest

from segue.bot.flows import ending, reply_builder
from segue.conversation import ingest, timers
from segue.conversation.change import Change
from segue.conversation.reply import _Worker
from segue.conversation.rules import (
    customer,
    interrupt_manager,
    planning,
    segment_dispatcher,
    triggers,
    unseen,
)
from segue.conversation.rules import session_mode_manager as modes
from segue.reporting import relay
from tests.simulation.mutation import require_caught

TRIGGERS = {
    "a trigger counts once": (
        "trigger", ingest.accept_trigger, "request.trigger_id and writer.find_message(change, key)", "False",
    ),
    "a repeated trigger is called a duplicate": (
        "P13", ingest.accept_trigger, "duplicate=not is_new", "duplicate=False",
    ),
    "a trigger is refused during a handover": (
        "P6", triggers.accept, "_require_bot(change)", "pass",
    ),
    "a trigger is refused only during a handover": (
        "P13", triggers._require_bot, "change.control.mode is Mode.HUMAN_ACTIVE", "change.control.handover",
    ),
    "a trigger waits for the reply under way": (
        "P1", triggers.accept, "if not is_busy:", "if not is_busy or control.turn:",
    ),
    "a trigger interrupts nothing": (
        "trigger", triggers.accept,
        "control.triggers += (change.position,)",
        "control.triggers += (change.position,); "
        "from segue.conversation.rules.interrupt_manager import drop_unsent; drop_unsent(change)",
    ),
    "a waiting trigger spoils no answer": (
        "trigger", _Worker._use_draft,
        "not change.control.asks_the_same_as(asked)", "change.control != asked",
    ),
    "triggers keep their order": (
        "trigger", triggers.open_next, "control.triggers[0]", "control.triggers[-1]",
    ),
    "an answered trigger leaves the list": (
        "trigger", planning._save_state, "triggers.note_answered(change)", "pass",
    ),
    "a trigger's reply has its own name": (
        "P3 P5", Change.save_plan,
        "self.control.request_id", "self.control.model_copy(update={'turn': None}).request_id",
    ),
    "a trigger outlives a message": (
        "trigger", interrupt_manager.accept, "here = change.position", "here, control.triggers = change.position, ()",
    ),
    "a trigger outlives a handover": (
        "trigger", modes.hand_over,
        "unseen.note_handover(change)", "unseen.note_handover(change); control.triggers = ()",
    ),
    "a hand-back starts the triggers that waited": (
        "rest", modes._return_to_bot, "change.start_timer(TRIGGER_TIMER, 0)", "pass",
    ),
    "a trigger is followed by a check": (
        "rest", relay._opens_work, "opens_turn or", 'commit.has_event("user_message") or',
    ),
    "what a trigger says is owed": (
        "trigger", triggers.as_owed, '"outcome" if trigger.owed else "announcement"', '"announcement"',
    ),
    "a failed trigger is left to people": (
        "P12", triggers.give_up, "modes.ask_for_follow_up(change, TRIGGER_FAILED)", "pass",
    ),
    "a trigger whose action is in doubt is left to people": (
        "P5", planning.refuse_action, "triggers.unanswered(change)", "None",
    ),
    "a trigger chooses the channel": (
        "P13", triggers._choose_channel, "control.opened_by_shop |= control.own_channel is None", "pass",
    ),
    "an ok after a notice is no consent": (
        "P10", unseen.note_delivered,
        "control.question_is_last = ends_question", "control.question_is_last |= ends_question",
    ),
    "only a new session is greeted": (
        "greeting", triggers.greet,
        "not modes.renew_session(change)", "not modes.renew_session(change) and change.control.unfinished",
    ),
    "a greeting or a nudge is not owed": (
        "nudge", triggers.as_owed, '"outcome" if trigger.owed else "announcement"', '"outcome"',
    ),
}  # fmt: skip
NUDGES = {
    "a question starts the wait for its answer": (
        "nudge", planning.commit_plan, "if draft.may_nudge:", "if False:",
    ),
    "a nudge's timer rings": (
        "rest", relay._check_timers, "started_at=commits", "started_at=()",
    ),
    "a message ends the wait for an answer": (
        "nudge", modes.note_customer_message, "change.cancel_timer(IDLE_TIMER)", "pass",
    ),
    "silence counts from the last message": (
        "nudge", Change.postpone_timer, "self.now + milliseconds", "timer.due_at",
    ),
    "an undelivered question gets no nudge": (
        "nudge", segment_dispatcher._record_failure, "change.cancel_timer(modes.IDLE_TIMER)", "pass",
    ),
    "a question is nudged once": (
        "nudge", ending.as_draft, "and (not was_nudged)", "",
    ),
    "a yes after a nudge is no consent": (
        "P10", reply_builder._seen, "if reply.dialogue.asked_in_between:", "if False:",
    ),
}  # fmt: skip
CUSTOMER = {
    "a newer customer replaces the older": (
        "customer", customer.remember, "!= control.customer_digest", "and not control.customer_digest",
    ),
    "a customer ends with the session": (
        "customer", customer.for_new_session, "change.now < (control.customer_until or 0)", "True",
    ),
    "a valid token carries the customer on": (
        "customer", customer.for_new_session, "change.now < (control.customer_until or 0)", "False",
    ),
    "a customer ends with an erasure": (
        "customer", interrupt_manager.erase,
        "change.commit.prev_seq = 0",
        "change.commit.prev_seq, change.control.customer_until = 0, before.customer_until; before.dialogue_position "
        "and change.save_dialogue(change.conversation.at(before.dialogue_position).dialogue.without_tasks())",
    ),
    "a token's customer stays on the web": (
        "customer", customer.note_channel, "remember(change, {})", "pass",
    ),
}  # fmt: skip
OFFICE = {
    "a closed office gets no handover": (
        "P12", planning.pass_on, "phrases.office_closed(change)", "None",
    ),
    "a request to a closed office is listed": (
        "P12", planning._save_state, "if draft.follow_up_reason:", "if False:",
    ),
    "the bot takes back when the office closes": (
        "P12", timers._tell_of_the_wait, "phrases.office_closed(change)", "None",
    ),
}  # fmt: skip
BY_THEME = {"triggers": TRIGGERS, "nudges": NUDGES, "customer": CUSTOMER, "office": OFFICE}


@pytest.mark.parametrize(("theme", "rule"), [(theme, rule) for theme, rules in BY_THEME.items() for rule in rules])
def test_a_missing_rule_is_caught(theme, rule):
    require_caught(theme, *BY_THEME[theme][rule])
