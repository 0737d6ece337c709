"""Reads one entry of WeCom's `kf/sync_msg` list."""

from pydantic import ConfigDict, Field, ValidationError

from segue.contracts.base import Model
from segue.contracts.messenger import IncomingMessage, LateFailure, Location, MediaFile

FROM_CUSTOMER = 3
MEDIA_TYPES = {"image": "image", "voice": "audio", "video": "video", "file": "file"}
FAIL_TYPES = {
    1: "the customer service account was deleted",
    2: "the app is turned off",
    4: "the customer last wrote more than 48 hours ago",
    5: "the session was closed",
    6: "five messages were already sent since the customer last wrote",
    8: "the company is not verified",
    10: "the customer refuses messages",
}


class _Part(Model):
    model_config = ConfigDict(extra="ignore", allow_inf_nan=False)


class _Customer(_Part):
    open_kfid: str = Field(min_length=1)
    external_userid: str = Field(min_length=1)

    @property
    def sender_id(self) -> str:
        return f"wecom:{self.open_kfid}:{self.external_userid}"


class _Message(_Customer):
    msgid: str = Field(min_length=1)
    msgtype: str
    send_time: int


class _Text(_Part):
    content: str = Field(min_length=1)
    menu_id: str | None = None


class _Link(_Part):
    title: str = ""
    url: str = Field(min_length=1)


class _Media(_Part):
    media_id: str = Field(min_length=1)


class _Location(_Part):
    latitude: float
    longitude: float
    name: str = ""
    address: str = ""


class _SendFailure(_Customer):
    fail_msgid: str
    fail_type: int = 0


def read_item(entry: object) -> IncomingMessage | LateFailure | None:
    """None for staff's messages, other events, and whatever is not understood."""
    try:
        match entry:
            case {"msgtype": "event", "event": {"event_type": "msg_send_fail"} as event}:
                return _late_failure(_SendFailure.model_validate(event))
            case {"origin": origin, "msgtype": str(kind), **rest} if origin == FROM_CUSTOMER:
                return _message(_Message.model_validate(entry), rest.get(kind))
    except ValidationError:
        pass
    return None


def _late_failure(event: _SendFailure) -> LateFailure:
    reason = FAIL_TYPES.get(event.fail_type, "the message was not delivered")
    return LateFailure(event.sender_id, event.fail_msgid, f"WeCom fail_type {event.fail_type}: {reason}")


def _message(message: _Message, content: object) -> IncomingMessage | None:
    head = message.sender_id, message.msgid, message.send_time * 1000
    match message.msgtype:
        case "text":
            text = _Text.model_validate(content)
            tapped = (text.menu_id.partition("_")[0] or text.menu_id) if text.menu_id else None
            return IncomingMessage(*head, text.content, tapped=tapped)
        case "link":
            link = _Link.model_validate(content)
            return IncomingMessage(*head, f"{link.title}\n{link.url}".strip())
        case "location":
            place = _Location.model_validate(content)
            name = ", ".join(filter(None, [place.name, place.address])) or None
            return IncomingMessage(*head, attachments=[Location(place.latitude, place.longitude, name)])
        case kind if kind in MEDIA_TYPES:
            media_id = _Media.model_validate(content).media_id
            return IncomingMessage(*head, attachments=[MediaFile(MEDIA_TYPES[kind], media_id)])
    return None
