"""Stage 2: what kind of message it is, clause by clause.

People put several things into one message: "no, not that one, can I have the blue?" So a message is cut into clauses,
and each is a question, a refusal ("don't cancel"), a request or a plain statement. The patterns that tell these apart
are the `cues` in phrases/. They describe grammar, not any shop's subject.
"""

import re
from functools import cached_property, lru_cache

from segue.bot.understanding.phrasebook import Utterance, has_cue, split_at_cue
from segue.bot.understanding.traditional import simplified
from segue.bot.understanding.words import clause_spans

# A long message is read by its last clauses, where people say what they want.
MAX_CLAUSES = 8
MAX_CLAUSE_LENGTH = 500

_QUESTION_MARK = re.compile(r"\s*[!！.。]*[?？]")
# The words that bring a new value in place of an old one. What follows them is kept as it was typed.
_NEW_VALUE = re.compile(
    r"""(?:\b(?:i[ ]meant?(?:[ ]to[ ](?:say|write|type))?|make[ ](?:it|that)|should[ ](?:be|have[ ]been)
        |change[ ](?:it|that|the[ ]\w+|my[ ]\w+)[ ]to
        |(?:it[ ]is|it['’]?s)[ ]actually|actually,?[ ](?:it[ ]is|it['’]?s))\b
    |应该是|其实是|我是说|我说的是|改成|改为|改到|换成)[ :：,，]*""",
    re.IGNORECASE | re.VERBOSE,
)
_AND_THEN = re.compile(r",? (?:and then|then|and) |[，,]?然后", re.IGNORECASE)
_STOP_FIRST = re.compile(
    r"(?:(?:no|ok|oh|actually)\W+)*"
    r"(?:forget (?:it|that)|never ?mind(?! the)|(?:cancel|stop) (?:this|that|it),? and)\W+",
    re.IGNORECASE,
)
_NO_FIRST = re.compile(r"\s*(?P<word>no|nope|nah|sorry|oops) (?=\d|\S+ \S)", re.IGNORECASE)
_IT_IS = re.compile(r"(?:it is|it['’]?s|是)[ :：]*", re.IGNORECASE)


class Clause(Utterance):
    def __init__(self, message: str, start: int, end: int) -> None:
        super().__init__(message[start:end])
        self.start, self.end = start, end
        self._has_question_mark = bool(_QUESTION_MARK.match(message, end))

    @cached_property
    def is_question(self) -> bool:
        return self._has_question_mark or has_cue("question", self.words)

    @cached_property
    def is_polite_request(self) -> bool:
        """True for "could I have the blue one?", which asks for a thing and not about it."""
        return has_cue("polite", self.words)

    @cached_property
    def is_request(self) -> bool:
        return self.is_question or has_cue("request", self.words)

    @cached_property
    def refused(self) -> Utterance | None:
        """What follows the "don't" or "I don't want" with which the clause begins. "Refund not needed" refuses too."""
        if self.is_question:
            return None
        if around := split_at_cue("refusal", self.words):
            return Utterance(around[1])
        around = split_at_cue("inner_refusal", self.words)
        return around and Utterance(f"{around[1]} {around[0]}")


@lru_cache(maxsize=32)
def clauses(text: str) -> list[Clause]:
    spans = [(start, end) for start, end in clause_spans(text) if text[start:end].strip()]
    return [Clause(text, max(start, end - MAX_CLAUSE_LENGTH), end) for start, end in spans[-MAX_CLAUSES:]]


def together(parts: list[Clause]) -> Utterance:
    return Utterance(", ".join(clause.text for clause in parts))


def is_question(message: Utterance) -> bool:
    return any(clause.is_question for clause in clauses(message.text))


def says_nothing_but_questions(message: Utterance) -> bool:
    said = [clause for clause in clauses(message.text) if clause.is_question or not _is_small_talk(clause)]
    return bool(said) and all(clause.is_question for clause in said)


def declines_to_answer(message: Utterance) -> bool:
    """True for "I don't know" and "I'd rather not say"."""
    return any(has_cue("no_answer", clause.words) for clause in clauses(message.text)) and len(message.topic) <= 6


def corrects(message: Utterance) -> bool:
    """True if the message says that something given earlier was wrong."""
    return "correction" in message.kinds or has_cue("mistake", message.words) or has_cue("wrong_code", message.words)


def may_correct(message: Utterance) -> bool:
    """A mere "sorry" or "no" may bring a correction too."""
    return corrects(message) or bool(message.kinds & {"apology", "no"})


def negates_cancel(message: Utterance) -> bool:
    """True for "don't cancel", "别停" and "no need to start over", where the word for stopping must not be obeyed."""
    return any(clause.refused and clause.refused.kinds & {"cancel", "restart"} for clause in clauses(message.text))


def two_parts(text: str) -> tuple[Utterance, Utterance] | None:
    """A message that may hold two requests, as the one that can wait and the one that goes first."""
    parts = clauses(text)
    if cut := next((at for at, clause in enumerate(parts) if at and has_cue("also", clause.words)), None):
        return together(parts[:cut]), together(parts[cut:])
    if len(halves := _AND_THEN.split(text, maxsplit=1)) == 2:
        return Utterance(halves[1]), Utterance(halves[0])
    return None


def after_stop(text: str) -> Utterance | None:
    """What follows the "forget it" or "cancel this and" with which a message begins, if it does."""
    found = _STOP_FIRST.match(text)
    return Utterance(text[found.end() :]) if found else None


def ends_with_stop(message: Utterance) -> bool:
    """True for "I found it, cancel that"."""
    last = [] if "yes" in message.kinds else clauses(message.text)[1:][-1:]
    return any(each.is_bare and each.kinds in ({"cancel"}, {"dismiss"}) and not each.is_question for each in last)


def with_no_apart(message: Utterance) -> Utterance:
    """Adds the comma that "no make it 30" lacks. "No problem" and "no idea" need none."""
    found = _NO_FIRST.match(message.text)
    if not found or "yes" in message.kinds or not Utterance(" ".join(message.words[:2])).kinds & {"no", "apology"}:
        return message
    return message if message.is_bare else Utterance(f"{found['word']}, {message.text[found.end() :]}")


def new_value(text: str) -> tuple[str, bool] | None:
    """The 14 High Street of "no, make it 14 High Street", and whether such words announce it.

    After a mere "no," the rest may be a new value or anything else, so it is returned as not announced.
    """
    if found := _NEW_VALUE.search(simplified(text)):
        return text[found.end() :].strip(" .。!！"), True
    parts = clauses(text)
    rest = next((clause for clause in parts if not clause.is_bare), None)
    if rest is None or not any(
        each.kinds & {"no", "apology", "correction"} for each in parts if each.end <= rest.start
    ):
        return None
    value = text[rest.start :].strip(" .。!！")
    lead_in = _IT_IS.match(value)
    return value[lead_in.end() if lead_in else 0 :], False


def _is_small_talk(clause: Clause) -> bool:
    return not clause.topic
