"""Reads a yes or a no. A wrong yes can move money, so every word of a yes must be accounted for."""

import re

from segue.bot.understanding.phrasebook import Utterance
from segue.bot.understanding.words import split_clauses

_YES = {"yes", "okay"}
_NO = {"no", "give_up"}
_BESIDE_YES = {"thanks", "greeting", "acknowledgement", "praise", "resume"}
_DOUBT = {*_NO, "wait", "unsure", "correction", "apology", "cancel", "dismiss"}
_QUESTION = re.compile(r"[?？]|[吗么嘛嗎麼]\W*$")


def read_yes_no(answer: Utterance, subject: Utterance | None = None, *, okay_is_yes: bool = True) -> bool | None:
    """True, False, or None for an answer that is mixed, doubtful or about something else.

    The answer may echo the words of its `subject`: "yes, refund it".
    """
    kinds = answer.kinds
    if answer.is_long or kinds & {"unsure", "wait"}:
        return None
    echoes = set(answer.rest) <= set(subject.words if subject else ())
    if kinds & _NO:
        opening = Utterance(split_clauses(answer.text)[0])
        refusal = answer if echoes else opening
        return False if (echoes or opening.is_bare) and refusal.kinds & _NO and "yes" not in refusal.kinds else None
    allowed = _YES | _BESIDE_YES | (subject.kinds & {"cancel"} if subject else set())
    return (
        True
        if echoes
        and kinds & (_YES if okay_is_yes else {"yes"})
        and kinds <= allowed
        and not _QUESTION.search(answer.text)
        else None
    )


def hesitates(text: str) -> bool:
    """True if the text holds a word such as "wait", "actually" or "no", whatever else it says."""
    return bool(Utterance(text).kinds & _DOUBT)
