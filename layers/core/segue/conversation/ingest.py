"""The first step of a turn: stores a customer's message or a trigger, and starts the execution that answers it."""

from collections.abc import Container

from segue.contracts.agent import CHAT_OPENED, Trigger
from segue.contracts.api import Accepted, MessageRequest, TriggerAnswer, TriggerRequest
from segue.contracts.base import Json, digest
from segue.contracts.channel import DEFAULT_CHANNEL
from segue.contracts.errors import NotFound, Refusal
from segue.contracts.events import UserMessage
from segue.conversation.change import Change
from segue.conversation.ports import Executions, Ports
from segue.conversation.rules import admission, customer, interrupt_manager, late_news, triggers, windows
from segue.conversation.stored_format import Commit
from segue.conversation.writer import ConversationWriter


def accept_message(
    ports: Ports,
    executions: Executions,
    request: MessageRequest,
    *,
    by_customer_token: bool = False,
    sent_at: int | None = None,
    tapped: str | None = None,
) -> Accepted:
    """`sent_at` and `tapped` are those of a messenger's `IncomingMessage`."""
    message = UserMessage(
        content=request.text or "",
        message_id=request.message_id or f"msg_{ports.new_id()}",
        channel=request.channel_name,
        object=request.object,
        attachments=request.attachments,
        metadata=request.metadata,
    )
    ports.channels(message.channel).require_ready()
    key, writer = digest("user", message.message_id), ConversationWriter(ports, request.sender_id, items=1)

    def accept(change: Change) -> tuple[Commit, Change]:
        admission.require_own_channel(change, message.channel)
        if request.message_id and (original := writer.find_message(change, key)):
            # The first try may have died just after its commit, so start the reply if nothing has happened since.
            # Store an empty commit, so that only one repeat does that: each execution can cost an agent call.
            change.forced = change.control.replying and original is change.conversation.head
            return original, change
        admission.count_message(change, message, by_customer_token=by_customer_token)
        change.message_key = key
        _store(change, message, request.customer, min(sent_at or change.now, change.now), tapped)
        return change.commit, change

    commit, change = writer.decide(accept)
    stored, duplicate = commit.control, commit is not change.commit
    # The message has superseded every running execution, also one that was sending a notice.
    if (change.control.replying or change.control.notice) and (change.forced or not (duplicate or _is_old(commit))):
        _start(ports, executions, request.sender_id, stored.generation)
    return Accepted(
        message_id=message.message_id,
        seq=stored.seq,
        session_id=stored.session_id or "",
        generation=stored.generation,
        duplicate=duplicate,
    )


def _store(change: Change, message: UserMessage, known_customer: Json | None, sent_at: int, tapped: str | None) -> None:
    if late_news.is_old(change, sent_at):
        late_news.leave_to_people(change, message, sent_at)
        return
    late_news.note_delay(change, sent_at)
    interrupt_manager.accept(change, message, known_customer, tapped)
    windows.note_customer_message(change, sent_at)


def _is_old(commit: Commit) -> bool:
    return any(isinstance(event, UserMessage) and event.sent_at for event in commit.events)


def accept_trigger(
    ports: Ports, executions: Executions, request: TriggerRequest, names: Container[str] | None
) -> TriggerAnswer:
    """`names` are the triggers that the bot has a flow for. It is None for an HTTP agent, which takes any name."""
    trigger_id, is_greeting = request.trigger_id or f"trg_{ports.new_id()}", request.name == CHAT_OPENED
    if is_greeting and request.slots:
        raise Refusal(f"slots: {CHAT_OPENED} takes none")
    if names is not None and request.name not in names:
        if is_greeting:
            return TriggerAnswer(trigger_id=trigger_id, duplicate=False)
        raise NotFound("name: the bot has no flow with this id")
    key, writer = digest("trigger", trigger_id), ConversationWriter(ports, request.sender_id, items=1)

    def accept(change: Change) -> tuple[bool, Change]:
        if request.trigger_id and writer.find_message(change, key):
            return False, change
        if not (channel := request.channel or change.control.own_channel or (is_greeting and DEFAULT_CHANNEL)):
            raise NotFound("sender_id: there is no such conversation; to start one, give its channel")
        ports.channels(channel).require_ready()
        admission.require_own_channel(change, channel)
        change.message_key = key
        if is_greeting:
            return triggers.greet(change, channel), change
        triggers.accept(change, Trigger(name=request.name, slots=request.slots or {}), trigger_id, channel)
        return True, change

    is_new, change = writer.decide(accept)
    # Otherwise the execution that is running takes the trigger when its reply has ended.
    if is_new and (turn := change.control.turn) and turn.trigger_position == change.position:
        _start(ports, executions, request.sender_id, change.control.generation)
    return TriggerAnswer(trigger_id=trigger_id, duplicate=not is_new)


def sign_in(ports: Ports, sender_id: str, known_customer: Json, token_expires_at: int) -> None:
    """Stores the customer that a token for the web chat is made for."""

    def remember(change: Change) -> None:
        admission.require_own_channel(change, DEFAULT_CHANNEL)
        customer.remember(change, known_customer, token_expires_at)

    ConversationWriter(ports, sender_id).decide(remember)


def _start(ports: Ports, executions: Executions, sender_id: str, generation: int) -> None:
    try:
        executions.start(sender_id, generation)
    except Exception as error:
        # It is stored, so it is accepted. The recover function will start its reply.
        ports.monitor.failed("start", error)
