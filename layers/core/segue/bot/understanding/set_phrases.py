"""What a message means when it is only set phrases: courtesy, cancel, resume or repeat."""

from segue.bot.commands import Cancel, Command, Courtesy, Repeat, Resume, Situation
from segue.bot.understanding.phrasebook import Utterance, has_cue

STOPS = {"cancel", "dismiss", "give_up"}
REFUSALS = {"no", "neither", "dismiss", "give_up"}

_ACKNOWLEDGEMENT = Courtesy("acknowledgement")
# Of several kinds in one message, the first one here decides.
_COURTESY = {
    "wait": Courtesy("wait"),
    "goodbye": Courtesy("goodbye"),
    "thanks": Courtesy("thanks"),
    "greeting": Courtesy("greeting"),
    "help": Courtesy("greeting"),
    "acknowledgement": _ACKNOWLEDGEMENT,
    "okay": _ACKNOWLEDGEMENT,
    "apology": _ACKNOWLEDGEMENT,
    "praise": _ACKNOWLEDGEMENT,
}
_ORDINALS = {"first", "second", "third", "last"}
# Set phrases that are a real answer to an open question: "Why?" "I changed my mind."
_ANSWERS = {"yes", "no", "neither", "unsure", "give_up", "praise", "correction", *_ORDINALS}


def read_set_phrase(message: Utterance, situation: Situation) -> list[Command]:
    kinds = message.kinds
    if not message.words:
        return [Repeat()] if _is_puzzled(message) else []
    if not (message.is_bare or _is_courtesy(message) or _is_mostly_courtesy(message)) or kinds & {"unsure", *_ORDINALS}:
        return []
    if kinds & STOPS and (situation.task or "cancel" in kinds):
        return [Cancel()]
    if kinds & REFUSALS and not situation.task and "goodbye" not in kinds:
        # "No, thanks" to "Anything else?"
        return [_ACKNOWLEDGEMENT]
    if kinds & {"resume", "repeat"}:
        return [Resume() if "resume" in kinds else Repeat()]
    courtesy: list[Command] = [command for kind, command in _COURTESY.items() if kind in kinds]
    return courtesy[:1] or ([] if kinds and situation.asking else [_ACKNOWLEDGEMENT])


def could_be_answer(message: Utterance) -> bool:
    """Whether the message may fill a free-text slot. Courtesy never does."""
    if not message.words:
        return not _is_puzzled(message)
    if message.is_bare:
        kinds = message.kinds - {"yes", "praise"} if message.kinds & {"thanks", "goodbye"} else message.kinds
        return bool(kinds & _ANSWERS) and not message.kinds & {"cancel", "dismiss", "wait"}
    return not _is_courtesy(message)


def is_looking_for(message: Utterance, labels: set[str]) -> bool:
    """Whether it says "hang on, let me find the order number"."""
    return "wait" in message.kinds and message.kinds <= _COURTESY.keys() and set(message.topic) <= labels


def _is_puzzled(message: Utterance) -> bool:
    return message.text.rstrip().endswith(("?", "？", "..", "。。", "…"))


def _is_courtesy(message: Utterance) -> bool:
    """Emoji, or courtesy with no more than words such as "you" beside it."""
    rest = message.topic if message.kinds & {"thanks", "greeting", "wait"} else message.rest
    return message.kinds <= _COURTESY.keys() and not message.is_long and not any(map(str.isalnum, rest))


def _is_mostly_courtesy(message: Utterance) -> bool:
    """Courtesy with a word or two that no list could hold, such as a name, and no question."""
    kinds = message.kinds
    parting = kinds & {"thanks", "goodbye"} and len(message.topic) <= 2
    greeting = "greeting" in kinds and len(message.rest) == 1
    asks = _is_puzzled(message) or has_cue("request", message.words) or any(map(str.isdigit, message.rest))
    return bool(parting or greeting) and kinds <= {"yes", "no", *_COURTESY} and not asks and not message.is_long
