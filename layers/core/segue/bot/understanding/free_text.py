"""Values for slots that take any text: a reason, an address, a name.

Nothing in such a value shows that it is one. So it is taken only in three cases: as the answer to its own question, if
the message is an answer at all; where a marked example says that a name stands; or as a correction.
"""

import re

from segue.bot.commands import Situation, Value
from segue.bot.understanding import message_kinds
from segue.bot.understanding.flow_words import FlowWords, stems
from segue.bot.understanding.names import find_names, is_name, without_framing
from segue.bot.understanding.phrasebook import COMMON, Utterance, has_cue
from segue.bot.understanding.set_phrases import is_courtesy
from segue.bot.understanding.slot_values import coerce, takes_any_text
from segue.bot.understanding.traditional import simplified
from segue.bot.understanding.words import split_words

# "His name" is enough to name the slot "contact name".
_HEADS = {"name", "address"}
_IN_ADDRESS = {"the", "a", "of", "at", "in", "on", "to", "and", "my"}
_POLITE_END = re.compile(r"(?:[,， ]*(?:\bplease|\bthanks|\bthank you|谢谢))*[ .!。！]*$", re.IGNORECASE)


def asks_why(flow: FlowWords, name: str, situation: Situation) -> bool:
    return has_cue("why", [*flow.labels[name], *split_words(situation.question)])


def asks_for_a_fact(flow: FlowWords, name: str, situation: Situation) -> bool:
    """True for an address or a name, which is never a sentence."""
    return bool(flow.marks[name]) or (has_cue("fact", flow.labels[name]) and not asks_why(flow, name, situation))


def asks_for_a_question(flow: FlowWords, name: str, situation: Situation) -> bool:
    """True for "What would you like to ask?", whose answer is a question."""
    return has_cue("your_question", [*flow.labels[name], *split_words(situation.question)])


def could_be_answer(flow: FlowWords, name: str, message: Utterance, situation: Situation) -> bool:
    """False for courtesy and for commands. A few set phrases do answer some questions: "Why?" "I changed my mind."."""
    kinds = message.kinds
    if not message.is_bare or not message.words:
        return bool(message.words) and not is_courtesy(message)
    if kinds & {"cancel", "dismiss", "wait", "restart", "resume", "repeat", "unsure"}:
        return False
    if kinds & {"give_up", "correction"} or has_cue("wrong", message.words):
        return asks_why(flow, name, situation)
    if kinds & {"yes", "no", "neither"}:
        return has_cue("yes_or_no_question", split_words(situation.question))
    return "praise" in kinds and not kinds & {"thanks", "goodbye"}


def read_answer(
    flow: FlowWords, name: str, message: Utterance, situation: Situation
) -> tuple[Value | None, str | None]:
    """The value that the message gives to the slot whose question is open, or else why it gives none."""
    if message_kinds.says_nothing_but_questions(message) and not asks_for_a_question(flow, name, situation):
        return None, "questioned"
    text = _without_lead_in(flow, name, message.text.strip())
    if flow.marks[name]:
        text = find_names(flow, message, asked=name).get(name) or text
        if flow.holds_amount(name) or not is_name(flow, name, text):
            return None, "unexplained"
    elif asks_for_a_fact(flow, name, situation) and _is_talk(text):
        return None, "unexplained"
    value = coerce(flow.slots[name], text)
    return value, None if value else "invalid"


def read_correction(flow: FlowWords, message: Utterance, situation: Situation) -> dict[str, Value | None]:
    """A new value for a free-text slot that is answered already. If its end is unsure, the slot is asked again."""
    assert situation.task
    slots = situation.task.slots
    candidates = [name for name in situation.answered if takes_any_text(flow.slots[name]) and name in slots]
    parts = message_kinds.clauses(message.text)
    refused = parts[0].refused if len(parts) == 2 else None
    for name in candidates:
        if refused and refused.words == split_words(str(slots[name])):
            # "Not John, Jane."
            return {name: read_answer(flow, name, Utterance(parts[1].text), situation)[0]}
    renamed = find_names(flow, message) if message_kinds.corrects(message) else {}
    if renamed := {name: value for name, value in renamed.items() if name in candidates and value != slots[name]}:
        return {**renamed}
    if not candidates or not (brought := message_kinds.new_value(message.text)):
        return {}
    text, announced = brought
    named = [name for name in candidates if flow.is_named(name, message.words)]
    named = named or [name for name in candidates if set(flow.labels[name][-1:]) & set(message.words) & _HEADS]
    for name in named or [name for name in candidates if flow.marks[name]]:
        text = _without_lead_in(flow, name, text)
    text = _POLITE_END.sub("", text)
    new = Utterance(text)
    alike = [name for name in candidates if stems(new.topic) & stems(Utterance(str(slots[name])).topic)]
    names = [
        name
        for name in candidates
        if flow.marks[name]
        and not flow.holds_amount(name)
        and is_name(flow, name, text)
        and (announced or text.istitle())
    ]
    if len(meant := named or alike or names) == 1 and new.topic:
        # A shorter text may be only the part that was wrong: "no, it's number 14".
        is_whole = named or names or len(new.topic) >= len(Utterance(str(slots[meant[0]])).topic)
        is_sentence = message_kinds.is_question(new) or has_cue("against", new.words) or new.words[0] in COMMON
        is_value = is_whole and not is_sentence and not any(flow.is_named(name, new.words[1:]) for name in named)
        return {meant[0]: coerce(flow.slots[meant[0]], text) if is_value else None}
    is_about_words = any(map(str.isalpha, text)) and new.topic
    return {candidates[0]: None} if announced and is_about_words and len(candidates) == 1 else {}


def _is_talk(text: str) -> bool:
    """True for "you already have it". An address or a name has a number, a capital, a place word, or no verb."""
    said = Utterance(text)
    has_name = text.istitle() or any(word.istitle() and Utterance(word).topic for word in text.split()[1:])
    if has_name or any(map(str.isdigit, text)) or has_cue("place", said.words):
        return False
    return bool(said.kinds) or any(word in COMMON and word not in _IN_ADDRESS for word in said.words)


def _without_lead_in(flow: FlowWords, name: str, text: str) -> str:
    """Takes "my address is" off the front, or all that stands around a name."""
    label = r"\s*".join(map(re.escape, flow.labels[name][-1:] if text.isascii() else flow.labels[name]))
    owner = r"(?:no,? )?(?:(?:my|the|our|his|her|their) (?:\w+ )?|我?的?新?)"
    lead_in = rf"{owner}{label}\s*(?:is\b|是|改成|改为|[:：])[ :：]*"
    found = re.match(rf"{lead_in}|it['’]?s (?=\S+$)(?-i:(?=[@A-Z0-9]))", simplified(text), re.IGNORECASE)
    text = text[found.end() :] or text if found else text
    return without_framing(flow, name, _POLITE_END.sub("", text)) if flow.marks[name] else text
