"""Values for a text slot that an example marks, as in "send {amount} to {recipient}".

Such a slot holds a name and never a sentence: a person's, a product's or an @handle. The word before its mark shows
where the name begins.
"""

import re
from itertools import dropwhile

from segue.bot.understanding import message_kinds
from segue.bot.understanding.flow_words import FlowWords, stems
from segue.bot.understanding.phrasebook import BESIDE_VALUE, COMMON, Utterance, has_cue
from segue.bot.understanding.slot_values import coerce, takes_any_text
from segue.bot.understanding.traditional import simplified
from segue.bot.understanding.words import split_words
from segue.bot.values import has_value_words
from segue.contracts.language import CHINESE

MAX_MESSAGE = 200
MAX_WORDS = 5

# Up to three capitalised words, or one other word, or two to four Chinese characters.
_NAME = rf"(?:[A-ZÀ-Þ][\w'’.-]*+(?: [A-ZÀ-Þ][\w'’.-]*+){{0,2}}|[@a-zà-ÿ][\w'’-]*+|{CHINESE}{{2,4}}?)"
_CLAUSE_END = r"(?=\s*(?:[,.;!?，。；！？]|$))"
_INTRODUCTION = re.compile(r"(?i:.*\b(?:name is|call (?:him|her|them)) )|(?i:.*\bmy [a-z]+ )(?=[A-Z])")
_FRAMING = BESIDE_VALUE & COMMON
_ALSO_NAMES = {"Will", "May"}


def find_names(flow: FlowWords, message: Utterance, asked: str | None = None) -> dict[str, str]:
    """`message` has its typed values taken out. Every other word of the name's clause must be accounted for."""
    names = {}
    for name, slot in flow.slots.items() if len(message.text) <= MAX_MESSAGE else ():
        marks = flow.marks[name] if takes_any_text(slot) and not flow.holds_amount(name) else ()
        found = {each for mark in marks for each in _names_at(flow, message, *mark, is_answer=name == asked)}
        if len(found) == 1 and is_name(flow, name, min(found)) and coerce(slot, min(found)):
            names[name] = found.pop()
    return names


def without_framing(flow: FlowWords, name: str, text: str) -> str:
    """The Anna of "it's for my friend Anna, thanks"."""
    if introduced := _INTRODUCTION.match(text):
        text = text[introduced.end() :]
    for mark in flow.marks[name]:
        before, found, after = simplified(text).partition(mark.before) if not mark.before.isascii() else ("", "", "")
        if found and after and all(_is_known(flow, word) for word in split_words(before)):
            text = text[-len(after) :]

    def is_framing(word: str) -> bool:
        is_capitalised = word.istitle() and word not in ("I", "The", "A")
        return not is_capitalised and all(
            each in _FRAMING or stems([each]) <= flow.vocabulary for each in split_words(word)
        )

    words = list(dropwhile(is_framing, text.split()))
    # The unit of an amount that has been taken out is left behind: "Joe 50 dollars".
    while words[1:] and words[-1] in BESIDE_VALUE - COMMON:
        words.pop()
    return " ".join(words).strip(" ,，") or text


def is_name(flow: FlowWords, name: str, text: str) -> bool:
    said = Utterance(text)
    if text in _ALSO_NAMES or re.fullmatch(r"@\w+", text):
        return True
    if not said.topic or len(said.words) > MAX_WORDS or said.kinds & {"no", "unsure", "wait"}:
        return False
    if has_cue("who", flow.labels[name]) and (re.search(r"[\d@]", text) or (text.islower() and len(said.words) > 2)):
        return False
    starts_with_own_word = said.words[0] in COMMON or stems(said.words[:1]) <= flow.vocabulary
    is_number_word = len(said.words) == 1 and text.isalpha() and has_value_words(text)
    return (text[0].isupper() or not starts_with_own_word) and not (is_number_word or has_cue("pronoun", said.words))


def _is_known(flow: FlowWords, word: str) -> bool:
    return word in BESIDE_VALUE or stems([word]) <= flow.vocabulary


def _names_at(flow: FlowWords, message: Utterance, before: str, after: str, *, is_answer: bool) -> list[str]:
    if not before:
        return []
    # A Chinese name has no space after it, so it needs the next word, a value or the end of the clause.
    end = rf"(?:(?<=[\0-ÿ])|(?={re.escape(after) or ' '}| )|{_CLAUSE_END})"
    names = []
    for clause in message_kinds.clauses(message.text):
        for found in re.finditer(rf"(?<![a-z])(?i:{re.escape(before)}) *(?=({_NAME}){end})", simplified(clause.text)):
            name = clause.text[found.start(1) : found.end(1)]
            others = Utterance(f"{clause.text[: found.start(1)]} {clause.text[found.end(1) :]}")
            is_the_request = is_answer or bool(stems(others.topic) & flow.vocabulary)
            starts_a_word = not before.isascii() or clause.text[found.start(1) - 1] == " "
            is_accounted_for = all(_is_known(flow, word) for word in others.rest) and not others.kinds & {
                "no",
                "unsure",
            }
            is_plain = name in _ALSO_NAMES or (
                Utterance(name).topic and (name[0].isupper() or not _is_known(flow, name))
            )
            if starts_a_word and is_the_request and is_accounted_for and is_plain:
                names.append(name)
    return names
