"""The texts that the matcher learns a flow from: its name, its description and its examples.

An example may mark slots, as in "send {amount} to {recipient}". No customer writes that, so the matcher learns from
copies of it that have sample values in place of the marks. A real value, such as a rare name, can still make a message
look unlike those copies. So each marked example also gives a frame: a pattern of its own words, with gaps for values.
"""

import re

from segue.bot.grammar import Flow, Slot
from segue.bot.understanding.phrasebook import NUMBERS
from segue.bot.understanding.words import split_words
from segue.contracts.language import count_chinese

MARK = re.compile(r"\{\s*(\w+)\s*\}")
# The most copies of one example. It gets one for each choice of its slots.
MAX_COPIES = 12

_FEW_WORDS = r"(?:\S+ ){0,3}"

# For each type of slot, its English samples and its Chinese ones.
_SAMPLES = {
    "number": (["2", "15"], ["2", "15"]),
    "integer": (["2", "three"], ["2", "三"]),
    "money": (["$20", "50 dollars"], ["20元", "五十块"]),
    "date": (["tomorrow", "friday"], ["明天", "周五"]),
    "time": (["7pm", "10:30"], ["晚上7点", "10:30"]),
}


def flow_texts(flow_id: str, flow: Flow, slots: dict[str, Slot]) -> list[str]:
    copies = (copy for example in flow.examples for copy in _with_samples(example, slots))
    return list(dict.fromkeys(filter(None, [flow.name or flow_id, flow.description, *copies])))


def flow_frames(flow: Flow, slots: dict[str, Slot]) -> list[str]:
    """Regular expressions for `fits_frame`. An example that is nothing but marks would fit any text, so it has none."""
    frames = []
    # The gap for a number also takes its unit, which a customer may word in another way.
    for parts in (MARK.split(re.sub("}[元块]", "}", example)) for example in flow.examples):
        if len(parts) > 1 and any(map(split_words, parts[::2])):
            pieces = (_gap(slots.get(part)) if at % 2 else _spaced(part) for at, part in enumerate(parts))
            frames.append(_FEW_WORDS + "".join(pieces) + _FEW_WORDS)
    return frames


def fits_frame(text: str, frames: list[str]) -> bool:
    spaced = _spaced(text) if frames else ""
    return any(re.fullmatch(frame, spaced) for frame in frames)


def _spaced(text: str) -> str:
    """Each word followed by a space. Words hold no signs, so this is also a pattern for itself."""
    return "".join(f"{word} " for word in split_words(text))


def _gap(slot: Slot | None) -> str:
    if slot and slot.choices:
        return f"(?:{'|'.join(map(_spaced, slot.wordings))})"
    if slot and slot.type in ("number", "integer", "money"):
        return rf"(?:(?:\d+|{'|'.join(NUMBERS)}) ){{1,5}}+(?:\S+ ){{0,2}}"
    return r"(?:\S+ ){1,5}"


def _with_samples(example: str, slots: dict[str, Slot]) -> list[str]:
    # Every second part is the name of a slot.
    parts = MARK.split(example)
    chinese = count_chinese("".join(parts[::2])) > 0
    options = [_samples(part, slots.get(part), chinese) if at % 2 else [part] for at, part in enumerate(parts)]
    count = min(MAX_COPIES, max(map(len, options)))
    return ["".join(each[copy % len(each)] for each in options) for copy in range(count)]


def _samples(name: str, slot: Slot | None, chinese: bool) -> list[str]:
    if slot and slot.choices:
        return [choice.shown for choice in slot.choices]
    if slot and slot.type in _SAMPLES:
        return _SAMPLES[slot.type][chinese]
    # A name or a code could be anything. One copy leaves it out, and one says what it is.
    label = (slot and slot.label) or name
    return ["", label] if bool(count_chinese(label)) == chinese else [""]
