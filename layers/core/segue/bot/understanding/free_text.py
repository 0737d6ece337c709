"""Values for slots that take any text: a reason, an address, a name.

Nothing in such a value shows that it is one. So it is taken only in three cases: as the answer to its own question, if
the message is an answer at all; where a marked example says that a name stands; or as a correction of an answer.
"""

import re

from segue.bot.commands import Situation, Value
from segue.bot.understanding import message_kinds
from segue.bot.understanding.flow_words import FlowWords, stems
from segue.bot.understanding.phrasebook import BESIDE_VALUE, COMMON, Utterance, has_cue
from segue.bot.understanding.set_phrases import is_courtesy
from segue.bot.understanding.slot_values import coerce, takes_any_text
from segue.bot.understanding.traditional import simplified
from segue.bot.understanding.words import split_words
from segue.bot.values import has_value_words
from segue.contracts.language import CHINESE

MAX_NAME_MESSAGE = 200

# Up to three capitalised words, or one other word, or two to four Chinese characters.
_NAME = rf"(?:[A-ZÀ-Þ][\w'’.-]*+(?: [A-ZÀ-Þ][\w'’.-]*+){{0,2}}|[a-zà-ÿ][\w'’-]*+|{CHINESE}{{2,4}}?)"
_CLAUSE_END = r"(?=\s*(?:[,.;!?，。；！？]|$))"
_IT_IS = r"(?:(?:it['’]?s|it is|that['’]?s|that would be) |是)"
_IN_ADDRESS = {"the", "a", "of", "at", "in", "on", "to", "and", "my"}
_ALSO_NAMES = {"Will", "May"}
_BEFORE_NAME = r"(?:(?:his|her|their) name is |call (?:him|her|them) |(?:to |for )?my [a-z]+ (?-i:(?=[A-Z])))"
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
    if message_kinds.declines_to_answer(message):
        return None, "declined"
    if message_kinds.says_nothing_but_questions(message) and not asks_for_a_question(flow, name, situation):
        return None, "questioned"
    text = _without_lead_in(flow, name, message.text.strip())
    if flow.marks[name]:
        # The slot holds a name, so a sentence is not its value.
        text = find_names(flow, message, asked=name).get(name) or _POLITE_END.sub("", text)
        if not _is_plain_name(flow, text):
            return None, "unexplained"
    elif asks_for_a_fact(flow, name, situation) and _is_talk(text):
        return None, "unexplained"
    value = coerce(flow.slots[name], text)
    return value, None if value else "invalid"


def find_names(flow: FlowWords, message: Utterance, asked: str | None = None) -> dict[str, str]:
    """The John of "send it to John", for an example such as "send {amount} to {recipient}".

    `message` has its typed values taken out. Every other word of the name's clause must be accounted for.
    """
    names = {}
    for name, slot in flow.slots.items() if len(message.text) <= MAX_NAME_MESSAGE else ():
        found = {each for mark in flow.marks[name] for each in _names_at(flow, message, *mark, is_answer=name == asked)}
        if takes_any_text(slot) and len(found) == 1 and coerce(slot, min(found)):
            names[name] = found.pop()
    return names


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
    if not candidates or not (brought := message_kinds.new_value(message.text)):
        return {}
    text, announced = brought
    named = [name for name in candidates if flow.is_named(name, message.words)]
    for name in named or [name for name in candidates if flow.marks[name]]:
        text = _without_lead_in(flow, name, text)
    text = _POLITE_END.sub("", text)
    new = Utterance(text)
    alike = [name for name in candidates if stems(new.topic) & stems(Utterance(str(slots[name])).topic)]
    names = [
        name for name in candidates if flow.marks[name] and _is_plain_name(flow, text) and (announced or text.istitle())
    ]
    if len(meant := named or alike or names) == 1 and new.topic:
        is_value = (
            not message_kinds.is_question(new) and not has_cue("against", new.words) and new.words[0] not in COMMON
        )
        # A shorter text may be only the part that was wrong: "no, it's number 14".
        is_value = is_value and bool(named or names or len(new.topic) >= len(Utterance(str(slots[meant[0]])).topic))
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
    """Takes "my address is" off the front, or the "it's for" before a name."""
    label = r"\s*".join(map(re.escape, flow.labels[name]))
    lead_in = rf"(?:(?:my|the|our) (?:new )?|我?的?新?){label}\s*(?:is\b|是|改成|改为|[:：])[ :：]*"
    if flow.marks[name]:
        before = "|".join(re.escape(mark.before) + " " * mark.before.isascii() for mark in flow.marks[name])
        verbs = "|".join(map(re.escape, sorted(flow.vocabulary)))
        lead_in += f"|{_BEFORE_NAME}|{_IT_IS}?(?:(?:{verbs})(?: it)? ?)?(?:for |{before})|{_IT_IS}"
    found = re.match(lead_in, simplified(text), re.IGNORECASE)
    return text[found.end() :] or text if found else text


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
            unknown = [
                word for word in others.rest if word not in BESIDE_VALUE and not stems([word]) <= flow.vocabulary
            ]
            is_the_request = is_answer or bool(stems(others.topic) & flow.vocabulary)
            starts_a_word = not before.isascii() or clause.text[found.start(1) - 1] == " "
            if (
                starts_a_word
                and is_the_request
                and not unknown
                and not others.kinds & {"no", "unsure"}
                and _is_plain_name(flow, name)
            ):
                names.append(name)
    return names


def _is_plain_name(flow: FlowWords, text: str) -> bool:
    words = Utterance(text)
    if text in _ALSO_NAMES:
        return True
    if re.search(r"[\d@]", text):
        return False
    if (
        not words.topic
        or len(words.words) > 5
        or words.kinds & {"no", "unsure", "wait"}
        or has_cue("pronoun", words.words)
    ):
        return False
    starts_with_own_word = words.words[0] in COMMON or stems(words.words[:1]) <= flow.vocabulary
    return (text[0].isupper() or not starts_with_own_word) and not (len(words.words) == 1 and has_value_words(text))
