"""Reads a burst of messages, one after the other. This is where understanding, and so a language model, is called."""

from dataclasses import replace
from typing import NamedTuple

from pydantic_core import to_json

from segue.bot.commands import (
    Cancel,
    CannotHandle,
    Clarify,
    Command,
    Courtesy,
    HandOver,
    OfferArticles,
    Quote,
    Repeat,
    Resume,
    Situation,
)
from segue.bot.flows import consent, deploys, lapses, tasks
from segue.bot.flows.apply_commands import apply_commands
from segue.bot.flows.reply import Reply
from segue.bot.flows.runner import Runner
from segue.bot.flows.situation import Reader, has_question, open_slot, question_seen
from segue.bot.flows.unseen import Seen
from segue.bot.understanding.offered import picked_option
from segue.bot.understanding.phrasebook import Utterance
from segue.contracts.base import MAX_PAYLOAD_BYTES, Json
from segue.contracts.dialogue import MessageForActions
from segue.contracts.events import FocusedObject, UserMessage
from segue.contracts.segments import Segment

MAX_FAILURES = 3
# How many unclear messages the state holds, and the length of each.
MAX_UNCLEAR, MAX_UNCLEAR_LENGTH = 3, 2000

_DECLINES_OFFER = (Courtesy("acknowledgement"), CannotHandle("clarification_rejected"))
_KEEPS_OFFER = (Repeat(), Courtesy("greeting"), Courtesy("wait"))


class Attachment:
    """A message with nothing in it that the bot can read."""


# What is still to be said about a message that gave no task anything. A later message may make it unnecessary.
Remark = CannotHandle | Courtesy | Repeat | FocusedObject | Attachment


class Read(NamedTuple):
    message: UserMessage
    commands: tuple[Command, ...]
    # The reply as it was before this message.
    before: Reply


class Burst(NamedTuple):
    reply: Reply
    # How many messages were read. The rest wait until the writing action has run.
    consumed: int
    remark: Remark | None
    # True if any message was more than a courtesy.
    moved_on: bool
    # The last message that was more than a courtesy, or else the very last.
    main: Read | None


def read_burst(runner: Runner, reader: Reader, reply: Reply, messages: list[UserMessage]) -> Burst:
    if any(message.object for message in messages):
        # The state already holds the burst's last card. The messages before that card must not see it yet.
        reply = reply._replace(card=None)
    # The index of the newest message that objects to a writing action, once one has been found.
    objection = -1
    if reply.action:
        reply, objection = _look_ahead(runner, reader, None, reply, messages, 0, objection)
    consumed, moved_on, main = 0, False, None
    remark: Remark | None = None
    attachments = _attachments(messages)
    for message in messages:
        if reply.must_stop:
            break
        consumed += 1
        before = reply.with_state(writes=0) if reply.dialogue.writes else reply
        before = before._replace(message=MessageForActions(text=message.content, attachments=attachments))
        reply, latest = _read(runner, reader, before, message)
        reply = deploys.go_on(runner, reply)
        if reply.action:
            reply, objection = _look_ahead(runner, reader, before, reply, messages, consumed, objection)
        reply = _without_repeats(before, reply)._replace(seen=reply.seen._replace(is_last=False))
        if not (moved_on and isinstance(latest, Courtesy | Repeat)):
            main = Read(message, reply.commands, before)
        if not isinstance(latest, Courtesy | Repeat):
            remark, moved_on = latest, True
        elif not moved_on or latest == Courtesy("wait"):
            remark = latest
    return Burst(reply, consumed, remark, moved_on, main)


def _attachments(messages: list[UserMessage]) -> list[Json]:
    """A photo and the words about it come as two messages. Of a very long burst, the newest are kept."""
    kept: list[Json] = []
    for message in reversed(messages):
        if message.attachments and len(to_json(message.attachments + kept)) <= 2 * MAX_PAYLOAD_BYTES:
            kept = message.attachments + kept
    return kept


def _look_ahead(
    runner: Runner,
    reader: Reader,
    before: Reply | None,
    reply: Reply,
    messages: list[UserMessage],
    unread_from: int,
    objection: int,
) -> tuple[Reply, int]:
    """Stops the writing action that `reply` has reached, if a message that is still unread objects to it.

    `before` is the reply before the message that led to the action. If that message was a yes or no, it is undone,
    and the question is open again. Otherwise the task asks whether to go ahead.
    """
    assert reply.task
    stopped = reply.with_task(consent.withdraw(reply.task))._replace(action=None)
    if before and before.task and (asked := open_slot(runner.catalog, before)):
        was_yes_or_no = runner.catalog[before.task.flow_id].is_yes_or_no(asked)
        if was_yes_or_no and before.seen.flow_id and not reply.seen.flow_id:
            stopped = before
    if objection < unread_from:
        # These messages were written straight after the one that led to the action, so read them as if in its place.
        where = replace(reader.situation(stopped), question_seen=True, question_is_last=True, before_action=True)
        for index in reversed(range(unread_from, len(messages))):
            commands = reader.commands(messages[index], where)
            if consent.stops_action(runner.catalog, reply.task, where.asking, messages[index], commands):
                return stopped, index
    return (stopped if objection >= unread_from else reply), objection


def _without_repeats(before: Reply, reply: Reply) -> Reply:
    """A question that the customer asks twice in one burst is answered once."""
    if not before.said:
        return reply
    earlier = [(each.text, each.image, each.object) for each in before.said]
    return reply._replace(said=before.said).say(
        new for new in reply.said[len(before.said) :] if (new.text, new.image, new.object) not in earlier
    )


def _read(runner: Runner, reader: Reader, reply: Reply, message: UserMessage) -> tuple[Reply, Remark | None]:
    text, failures = message.content, reply.dialogue.failures
    reply = _back_to_question(reader, reply, text)
    situation = reader.situation(reply)
    commands = reader.commands(message, situation)
    if HandOver() not in commands and _picks_fallbacks_option(runner, reply, situation, text):
        commands = [CannotHandle()]
    reply = reply._replace(commands=tuple(commands))
    is_unclear = any(isinstance(command, Clarify | CannotHandle | OfferArticles) for command in commands)
    if is_unclear and len(text) <= MAX_UNCLEAR_LENGTH:
        reply = reply.with_state(unclear=(*reply.dialogue.unclear, text)[-MAX_UNCLEAR:])
    if message.object:
        reply = reply._replace(card=message.object)
    if HandOver() in commands:
        return runner.ask_for_person(reply.without_offers(), "customer_request"), None
    try:
        requested = consent.plainly_requested(runner.catalog, reply.dialogue, commands, text, reader.buttons)
        applied, used = apply_commands(
            runner, reply, commands, message.object, set() if reply.new_person else requested
        )
        if answered := _answer_from_articles(runner, applied, commands):
            applied, used = answered, True
        if not used:
            return _unused(runner, applied, commands, message)
    except tasks.TaskFailed as failure:
        return tasks.recover(runner, reply, failure), None
    if applied.invalid_answer:
        return count_failure(applied._replace(invalid_answer=False)), None
    return (applied.with_state(failures=0) if failures else applied), None


def _picks_fallbacks_option(runner: Runner, reply: Reply, situation: Situation, text: str) -> bool:
    """A button that the HTTP agent offered means what that agent meant, even if its label sounds like a flow."""
    if not reply.dialogue.fallback_spoke_last or has_question(runner.catalog, reply):
        return False
    return picked_option(Utterance(text), situation.options, None, seen=True) is not None


def _back_to_question(reader: Reader, reply: Reply, text: str) -> Reply:
    """A label of the task's own question still answers it after articles were offered, unless it is a yes or no."""
    titles = [title for _, title in reply.dialogue.offered_articles]
    if not (titles and reply.task) or text in titles:
        return reply
    back = reply.without_offers()._replace(seen=Seen(flow_id=reply.task.flow_id))
    where = reader.situation(back)
    is_answer = where.asking and not reader.catalog[reply.task.flow_id].is_yes_or_no(where.asking)
    return back if is_answer and text in where.options else reply


def count_failure(reply: Reply) -> Reply:
    """Three failed tries in a row offer a person."""
    failures = min(reply.dialogue.failures + 1, MAX_FAILURES)
    return reply.with_state(failures=failures, offered_person=failures == MAX_FAILURES)


def _answer_from_articles(runner: Runner, reply: Reply, commands: list[Command]) -> Reply | None:
    for command in commands:
        if isinstance(command, Quote):
            article = command.article
            paragraphs = filter(str.strip, article.passage.split("\n\n"))
            reply = reply.without_offers().say(Segment(text=paragraph.strip()) for paragraph in paragraphs)
            if article.url:
                reply = runner.phrase(reply, "article_link", "statement", title=article.title, url=article.url)
            return reply
        if isinstance(command, OfferArticles) and not reply.action:
            offered = tuple((article.path, article.title) for article in command.articles)
            return reply.without_offers().with_state(offered_articles=offered)
    return None


def _unused(runner: Runner, reply: Reply, commands: list[Command], message: UserMessage) -> tuple[Reply, Remark | None]:
    """Deals with a message that gave no task anything."""
    if message.object:
        return reply, message.object
    if message.attachments and not commands:
        return reply, Attachment()
    if Cancel() in commands or Resume() in commands:
        return _dismiss(runner, reply, "nothing_to_cancel" if Cancel() in commands else "nothing_to_resume"), None
    remark = next((each for each in commands if isinstance(each, CannotHandle | Repeat | Courtesy)), CannotHandle())
    is_yes_or_no = reply.dialogue.offered_person or lapses.is_offer_open(runner.catalog, reply.dialogue)
    if reply.seen.offer and is_yes_or_no and remark in _DECLINES_OFFER:
        return _dismiss(runner, reply, "offer_declined"), None
    if reply.seen.offer and reply.task and reply.dialogue.offered_articles and remark == CannotHandle():
        # The customer has passed over the articles, and may be answering the task's question. It is asked again.
        return _dismiss(runner, reply, "offer_declined"), None
    if reply.seen.offer and remark not in _KEEPS_OFFER:
        return reply.without_offers(), remark
    if isinstance(remark, CannotHandle) and not question_seen(runner.catalog, reply):
        # The customer wrote this before the question arrived, so they have not failed to answer it.
        return reply, None
    return reply, remark


def _dismiss(runner: Runner, reply: Reply, phrase: str) -> Reply:
    """Closes any open offer. Then goes back to the active task, or says `phrase` if there is none."""
    was_offering = reply.dialogue.is_offering
    reply = reply.without_offers().with_state(failures=0)
    if not reply.task:
        return runner.phrase(reply, "offer_declined" if was_offering else phrase)
    return tasks.run(runner, tasks.introduce(runner, reply, reply.task)) if was_offering else reply
