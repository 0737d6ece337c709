"""Stores what a messenger's webhook or its puller brings, and finds a stored attachment's file again."""

from urllib.parse import urlencode

from segue.contracts.api import MediaQuery, MessageRequest
from segue.contracts.base import MAX_TEXT, Json, digest
from segue.contracts.channel import Channels
from segue.contracts.errors import NotFound
from segue.contracts.events import UserMessage
from segue.contracts.messenger import Download, IncomingMessage, LateFailure, Location, MediaFile, Messenger
from segue.conversation.change import Change
from segue.conversation.ingest import accept_message
from segue.conversation.ports import Executions, Ports
from segue.conversation.rules import late_news
from segue.conversation.writer import ConversationWriter

MEDIA_PATH = "/v1/media"


def store(
    ports: Ports, executions: Executions, api_url: str, channel: str, item: IncomingMessage | LateFailure
) -> None:
    """It may be called again with the same item. Raises Refusal. `api_url` is where attachments can be fetched."""
    if isinstance(item, LateFailure):
        _store_failure(ports, item)
        return
    if not (item.text.strip() or item.attachments):
        return
    attachments = [_attachment(api_url, channel, item, index, each) for index, each in enumerate(item.attachments)]
    request = MessageRequest(
        sender_id=item.sender_id,
        text=item.text[:MAX_TEXT],
        attachments=attachments or None,
        message_id=item.message_id,
        channel=channel,
        metadata=item.metadata,
    )
    accept_message(ports, executions, request, sent_at=item.sent_at, tapped=item.tapped)


def read_media(ports: Ports, query: MediaQuery, max_bytes: int) -> Download:
    """The file of a stored message's attachment. An erased one cannot be fetched."""
    writer = ConversationWriter(ports, query.sender_id, items=1)
    commit = writer.decide(lambda change: writer.find_message(change, digest("user", query.message_id)))
    messages = [event for event in (commit.events if commit else []) if isinstance(event, UserMessage)]
    found = [each for message in messages for each in message.attachments or []][query.index :]
    return download(ports.channels, query.sender_id, found[0] if found else {}, max_bytes)


def download(channels: Channels, sender_id: str, attachment: Json, max_bytes: int) -> Download:
    """A web customer can write any attachment, so it must name the messenger that its conversation is on."""
    name, media_id = attachment.get("channel"), attachment.get("media_id")
    messenger = channels(name) if name == sender_id.partition(":")[0] else None
    if not (isinstance(media_id, str) and isinstance(messenger, Messenger)):
        raise NotFound("there is no such file from a messenger that is set up")
    return messenger.download(media_id, max_bytes)


def _attachment(api_url: str, channel: str, message: IncomingMessage, index: int, given: MediaFile | Location) -> Json:
    fields = {name: value for name, value in given._asdict().items() if value is not None}
    if isinstance(given, Location):
        return fields | {"type": "location", "url": f"geo:{given.latitude},{given.longitude}"}
    query = urlencode({"sender_id": message.sender_id, "message_id": message.message_id, "index": index})
    return fields | {"url": f"{api_url}{MEDIA_PATH}?{query}", "channel": channel}


def _store_failure(ports: Ports, failure: LateFailure) -> None:
    writer, key = ConversationWriter(ports, failure.sender_id, items=1), digest("failed", failure.reference)

    def record(change: Change) -> None:
        claim = writer.find_message(change, failure.reference)
        # With no claim, the message was not Segue's, or its conversation has been erased.
        if claim and claim.control.effect and not writer.find_message(change, key):
            change.message_key = key
            late_news.record_failure(change, claim, failure.reason)

    writer.decide(record)
