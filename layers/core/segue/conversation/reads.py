"""Views of the log: events, state, Sessions and Turns. Each reads only as far as its page goes."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from pydantic_core import to_json

from segue.contracts.api import (
    EventsPage,
    EventsQuery,
    Mode,
    Sender,
    SessionsPage,
    SessionsQuery,
    StateAnswer,
    TurnsPage,
    TurnsQuery,
)
from segue.contracts.base import Json
from segue.contracts.dialogue import Session, Turn
from segue.contracts.errors import NotFound, Refusal
from segue.contracts.events import BotMessage, HumanMessage, UserMessage, for_customer, hidden
from segue.conversation.change import Change, Conversation
from segue.conversation.ports import Ports
from segue.conversation.rules.session_mode_manager import session_start
from segue.conversation.stored_format import SEQ_STRIDE, Commit, OpenTurn, SessionEnd
from segue.conversation.writer import ConversationWriter

T = TypeVar("T")

# A page ends early past this size. Lambda answers with at most 6 MB, in which the JSON is escaped once more.
MAX_PAGE_BYTES = 512 * 1024


def read_events(ports: Ports, query: EventsQuery, last: int | None = None, *, as_customer: bool = False) -> EventsPage:
    """`last` is the newest position to read, if it is not to read to the log's end."""

    def published(change: Change, position: int, commit: Commit) -> list[Json]:
        events = commit.published(query.sender_id, position)
        return customer_view(change, commit, events) if as_customer else events

    def read(change: Change) -> EventsPage:
        commits = change.conversation.forwards(query.after // SEQ_STRIDE, last or change.conversation.position)
        events = (event for position, commit in commits for event in published(change, position, commit))
        page, more = _page((event for event in events if event["seq"] > query.after), query.limit)
        return EventsPage(events=page, next=page[-1]["seq"] if more else None)

    def read_back(change: Change) -> EventsPage:
        control, before = change.control, query.before or 0
        commits = change.conversation.backwards(max(control.floor, query.after // SEQ_STRIDE), before // SEQ_STRIDE)
        events = (event for position, commit in commits for event in published(change, position, commit)[::-1])
        page, more = _page((event for event in events if query.after < event["seq"] < before), query.limit)
        return EventsPage(events=page[::-1], next=page[-1]["seq"] if more else None, mode=control.who_has_it)

    return ConversationWriter(ports, query.sender_id).decide(read_back if query.before else read)


def customer_view(change: Change, commit: Commit, events: list[Json]) -> list[Json]:
    """What a customer's token may see of a commit's events. On another channel, the same id may be another person."""
    if commit.has_event("conversation_erased"):
        # The mode change that an erasure causes must not be drawn on the cleared screen.
        return [hidden(event) for event in events]
    is_theirs = change.settings.shared_sender_ids or change.channels(commit.control.channel).clients_read_log
    return [for_customer(event) if is_theirs else hidden(event) for event in events]


def read_state(ports: Ports, query: Sender) -> StateAnswer:
    def read(change: Change) -> StateAnswer:
        control = change.control
        if not control.seq:
            raise NotFound("sender_id: there is no such conversation")
        planned = change.undelivered if control.mode is Mode.BOT_SENDING else []
        return StateAnswer(
            mode=control.mode,
            generation=control.generation,
            dialogue=change.dialogue.published(),
            planned=[segment.model_dump(include={"segment_id", "text", "delay_after"}) for segment in planned],
        )

    return ConversationWriter(ports, query.sender_id).decide(read)


def read_sessions(ports: Ports, query: SessionsQuery) -> SessionsPage:
    def read(conversation: Conversation) -> SessionsPage:
        page, more = _page(_sessions(conversation, query.after), query.limit)
        return SessionsPage(sessions=page, next=page[-1].session_id if more else None)

    return _view(ports, query.sender_id, read)


def read_turns(ports: Ports, query: TurnsQuery) -> TurnsPage:
    after = re.fullmatch(r"turn_([0-9]{1,15})", query.after or "turn_0")
    if not after:
        raise Refusal("after: must be the `next` of an earlier page")

    def read(conversation: Conversation) -> TurnsPage:
        first = max(_start_of(conversation, query.session_id, "session_id"), int(after[1]))
        every = _turns(conversation, query.session_id, first)
        turns = (
            each for each in every if each.turn_id != query.after and (each.user_messages or each.assistant_messages)
        )
        page, more = _page(turns, query.limit)
        return TurnsPage(turns=page, next=page[-1].turn_id if more else None)

    return _view(ports, query.sender_id, read)


def _view(ports: Ports, sender_id: str, read: Callable[[Conversation], T]) -> T:
    return ConversationWriter(ports, sender_id).decide(lambda change: read(change.conversation))


def _page(rows: Iterable[T], limit: int) -> tuple[list[T], bool]:
    page: list[T] = []
    size = 0
    for row in rows:
        if len(page) == limit or size > MAX_PAGE_BYTES:
            return page, True
        page.append(row)
        size += len(to_json(row))
    return page, False


def _start_of(conversation: Conversation, session_id: str, field: str) -> int:
    start = session_start(session_id)
    readable = conversation.control.floor <= start <= conversation.position
    if not readable or conversation.at(start).control.session_id != session_id:
        raise NotFound(f"{field}: this conversation has no such session")
    return start


def _sessions(conversation: Conversation, after: str | None) -> Iterator[Session]:
    """Walks back from start to start: the commit that starts a session names the one before it."""
    control, closed_at, ended = conversation.control, None, None
    if after:
        following = conversation.at(_start_of(conversation, after, "after"))
        closed_at, ended = following.at, following.ended
    elif control.session_id:
        ended = SessionEnd(session_id=control.session_id, last_activity_at=control.active_at)
    while ended:
        start = conversation.at(session_start(ended.session_id))
        active_at = max(start.at, ended.last_activity_at)
        yield Session(session_id=ended.session_id, started_at=start.at, last_activity_at=active_at, closed_at=closed_at)
        closed_at, ended = start.at, start.ended


def _turns(conversation: Conversation, session_id: str, first: int) -> Iterator[Turn]:
    """The pending turn is left out. It joins its session when its reply is committed."""
    pending = conversation.control.turn
    turns: list[Turn] = []
    size = 0
    for position, commit in conversation.forwards(first, conversation.position):
        if commit.control.session_id != session_id:
            break
        waiting = commit.control.turn
        if waiting and waiting.trigger_position and waiting.position == position:
            yield from turns[:-1]
            turns, size = [*turns[-1:], Turn(turn_id=f"turn_{position}")], 0
        for event in commit.events:
            if isinstance(event, BotMessage):
                # A send that settles while a newer turn is pending belongs to the turn before.
                for turn in turns[-2:-1] if waiting else turns[-1:]:
                    turn.assistant_messages.append(event)
            elif isinstance(event, UserMessage | HumanMessage):
                if not turns or size > MAX_PAGE_BYTES or _opens_turn(event, position, waiting, turns[-1]):
                    yield from turns[:-1]
                    turns, size = [*turns[-1:], Turn(turn_id=f"turn_{position}")], 0
                size += len(to_json(event))
                if isinstance(event, UserMessage):
                    turns[-1].user_messages.append(event)
                else:
                    turns[-1].assistant_messages.append(event)
    yield from (turn for turn in turns if not pending or turn.turn_id != f"turn_{pending.position}")


def _opens_turn(message: UserMessage | HumanMessage, position: int, waiting: OpenTurn | None, last: Turn) -> bool:
    """The bot's turns are marked in the log. With a person, the customer's first message after an answer opens one."""
    if waiting:
        return waiting.position == position
    return isinstance(message, UserMessage) and bool(last.assistant_messages)
