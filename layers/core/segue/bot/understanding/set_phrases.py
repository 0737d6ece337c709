"""What a message means when it is only set phrases: courtesy, cancel, start again, resume or repeat."""

from segue.bot.commands import Cancel, Command, Courtesy, Repeat, Resume, Situation, StartFlow
from segue.bot.understanding.message_kinds import clauses, negates_cancel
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


def read_set_phrase(message: Utterance, situation: Situation) -> list[Command]:
    kinds = message.kinds
    if not message.words:
        return [Repeat()] if _is_puzzled(message) else []
    if not (message.is_bare or is_courtesy(message) or _is_mostly_courtesy(message)) or "unsure" in kinds:
        return []
    if negates_cancel(message):
        return [_ACKNOWLEDGEMENT]
    if "restart" in kinds:
        return [Cancel(), StartFlow(situation.task.flow_id)] if situation.task else [Courtesy("greeting")]
    if kinds & STOPS and (situation.task or "cancel" in kinds):
        return [Cancel()]
    if kinds & REFUSALS and not situation.task and "goodbye" not in kinds:
        # "No, thanks" to "Anything else?"
        return [_ACKNOWLEDGEMENT]
    if kinds & {"resume", "repeat"}:
        return [Resume() if "resume" in kinds else Repeat()]
    courtesy: list[Command] = [command for kind, command in _COURTESY.items() if kind in kinds]
    return courtesy[:1] or ([] if kinds and situation.asking else [_ACKNOWLEDGEMENT])


def is_waiting(message: Utterance, labels: set[str]) -> bool:
    """True for "hang on, let me find the order number" and for "give me 5 minutes"."""
    if has_cue("more_time", message.words):
        return not any(clause.is_question for clause in clauses(message.text) if not clause.is_polite_request)
    asks = any(clause.is_question for clause in clauses(message.text)) if message.rest else True
    return "wait" in message.kinds and message.kinds <= _COURTESY.keys() and set(message.topic) <= labels and not asks


def _is_puzzled(message: Utterance) -> bool:
    return message.text.rstrip().endswith(("?", "？", "..", "。。", "…"))


def is_courtesy(message: Utterance) -> bool:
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
