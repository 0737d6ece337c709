"""In a messenger, old buttons stay on the screen and can be tapped at any time. Such a tap must answer nothing.

`control.buttons` is the reference of the one message whose buttons still count. It is set when that message is claimed,
because a tap can come before the send is settled. It is cleared as soon as another question is planned or sent, and by
a handover or a new session.

Where the options went out as a numbered list, a number in the next message stands for its label.
"""

from segue.contracts.channel import OutgoingMessage
from segue.contracts.events import UserMessage
from segue.contracts.segments import Segment, is_question, of_kind
from segue.conversation.change import Change


def note_claimed(change: Change, message: OutgoingMessage) -> None:
    if is_question(message.segment) or of_kind("question", [message.segment]):
        forget(change)
        change.control.question_at = change.now
    if message.segment.options:
        change.control.buttons = message.reference


def note_delivered(change: Change, segment: Segment) -> None:
    if segment.options and not change.control.turn and change.channel.numbers_options(segment):
        change.control.numbered_options = segment.options


def forget(change: Change) -> None:
    change.control.buttons = change.control.numbered_options = None


def read(change: Change, message: UserMessage, tapped: str | None) -> UserMessage:
    """The message as it is stored. `tapped` is the reference in the button's id, if it is a tap."""
    options, change.control.numbered_options = change.control.numbered_options or [], None
    if tapped is not None:
        return message if tapped == change.control.buttons else message.evolve(old_button=True)
    number = message.content.strip().rstrip(".。")
    if number.isdecimal() and len(number) <= 3 and 1 <= int(number) <= len(options):
        return message.evolve(content=options[int(number) - 1])
    return message
