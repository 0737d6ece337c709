"""DeliveredHistoryStore: the log's message events are the history, so it can hold nothing that was not delivered."""

from collections.abc import Iterator

from segue.contracts.agent import AgentRequest
from segue.contracts.dialogue import Turn
from segue.contracts.events import BotMessage, HumanMessage, Message, UserMessage
from segue.contracts.segments import unmerged
from segue.conversation.change import Change, Conversation
from segue.conversation.rules import triggers
from segue.conversation.rules.session_mode_manager import session_start

# The limit for the unanswered messages, and the limit for the history. The newest messages are kept.
MAX_CONTEXT_BYTES = 512 * 1024


def unanswered(conversation: Conversation) -> dict[int, UserMessage]:
    """The open turn's messages by position, oldest first."""
    turn = conversation.control.turn
    found = _newest_messages(conversation, turn.unanswered_from) if turn else ()
    fresh = [(position, each) for position, each in found if isinstance(each, UserMessage) and not each.sent_at]
    return dict(reversed(fresh))


def history(conversation: Conversation, limit: int) -> list[dict[str, str]]:
    """This session's newest `limit` messages and all unanswered ones, except the very newest message."""
    waiting = list(unanswered(conversation))
    oldest, newest = (waiting[0], waiting[-1]) if waiting else (conversation.position + 1, None)
    kept: list[dict[str, str]] = []
    for position, message in _newest_messages(conversation, session_start(conversation.control.session_id or "")):
        if len(kept) >= limit and position < oldest:
            break
        if position != newest:
            content = message.wording if isinstance(message, UserMessage) else message.content
            kept.append({"role": message.role, "content": content})
    return kept[::-1]


def agent_request(change: Change) -> AgentRequest:
    conversation, control = change.conversation, change.control
    assert control.turn
    messages = list(unanswered(conversation).values())
    dialogue = change.dialogue.evolve(
        pending_turn=Turn(turn_id=f"turn_{control.turn.position}", user_messages=messages)
    )
    return AgentRequest(
        sender_id=conversation.sender_id,
        request_id=control.request_id,
        generation=control.generation,
        channel=control.channel,
        dialogue=dialogue,
        now=change.now,
        unseen=unmerged(change.undelivered),
        after_action=control.turn.after_action,
        question_seen=control.question_seen,
        question_is_last=control.question_is_last,
        buttons=lambda: _buttons(conversation),
        person_said=lambda: _person_said(conversation),
        trigger=triggers.unanswered(change),
        history=lambda: history(conversation, change.settings.history_messages),
    )


def newest_message_id(conversation: Conversation) -> str | None:
    """The id of the customer's newest message in this session."""
    messages = _newest_messages(conversation, session_start(conversation.control.session_id or ""))
    return next((message.message_id for _, message in messages if isinstance(message, UserMessage)), None)


def _buttons(conversation: Conversation) -> list[str]:
    messages = _newest_messages(conversation, session_start(conversation.control.session_id or ""))
    last = next((message for _, message in messages if not isinstance(message, UserMessage)), None)
    return last.options or [] if isinstance(last, BotMessage) else []


def _person_said(conversation: Conversation) -> str:
    turn = conversation.control.turn
    messages = _newest_messages(conversation, session_start(conversation.control.session_id or ""))
    last = next((message for position, message in messages if turn and position < turn.position), None)
    return last.content if isinstance(last, HumanMessage) else ""


def _newest_messages(conversation: Conversation, first: int) -> Iterator[tuple[int, Message]]:
    room = MAX_CONTEXT_BYTES
    for position, commit in conversation.backwards(first):
        for event in commit.events:
            if isinstance(event, UserMessage | BotMessage | HumanMessage):
                room -= len(event.model_dump_json(exclude_none=True).encode())
                if room < 0:
                    return
                yield position, event
