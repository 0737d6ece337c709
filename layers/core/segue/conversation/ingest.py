"""The first step of a turn: stores a customer's message, and starts the execution that answers it."""

from segue.contracts.api import Accepted, MessageRequest
from segue.contracts.base import digest
from segue.contracts.events import UserMessage
from segue.conversation.change import Change
from segue.conversation.ports import Executions, Ports
from segue.conversation.rules import admission, interrupt_manager
from segue.conversation.stored_format import Commit
from segue.conversation.writer import ConversationWriter


def accept_message(
    ports: Ports, executions: Executions, request: MessageRequest, *, by_customer_token: bool = False
) -> Accepted:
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
        interrupt_manager.accept(change, message)
        return change.commit, change

    commit, change = writer.decide(accept)
    stored, duplicate = commit.control, commit is not change.commit
    if change.control.replying and (not duplicate or change.forced):
        try:
            executions.start(request.sender_id, stored.generation)
        except Exception as error:
            # The message is stored, so it is accepted. The recover function will start its reply.
            ports.monitor.failed("start", error)
    return Accepted(
        message_id=message.message_id,
        seq=stored.seq,
        session_id=stored.session_id or "",
        generation=stored.generation,
        duplicate=duplicate,
    )
