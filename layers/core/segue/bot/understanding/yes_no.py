"""Reads a yes or a no. A wrong yes can move money, so every word of a yes must be accounted for."""

import re

from segue.bot.understanding.message_kinds import clauses, is_question
from segue.bot.understanding.phrasebook import Utterance, has_cue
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
    # "Yes, that's it" ends in a goodbye. "Ok, that's it" may be no more than one.
    allowed = (
        _YES
        | _BESIDE_YES
        | ({"goodbye"} if "yes" in kinds else set())
        | (subject.kinds & {"cancel"} if subject else set())
    )
    return (
        True
        if echoes
        and kinds & (_YES if okay_is_yes else {"yes"})
        and kinds <= allowed
        and not _QUESTION.search(answer.text)
        else None
    )


def is_aside(text: str) -> bool:
    """True for a question, or a request that begins with "also", unless it holds a word such as "wait" or "no"."""
    message = Utterance(text)
    adds = is_question(message) or any(has_cue("also", clause.words) for clause in clauses(text))
    return adds and not message.kinds & _DOUBT


def is_only_friendly(text: str) -> bool:
    """True for "great, thanks". An apology is not, and nor is a word or an emoji that no list holds."""
    message = Utterance(text)
    is_friendly = bool(message.kinds) and message.kinds <= {*_YES, *_BESIDE_YES, "goodbye"}
    return is_friendly and not message.topic and not message.is_long


def calls_something_off(text: str) -> bool:
    message = Utterance(text)
    return bool(message.kinds & {"cancel", "dismiss", "give_up"}) or has_cue("denial", message.words)
