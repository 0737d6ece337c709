"""Removes the reasoning that some models write in their answer, between tags.

Only the closing tag that fits the opening one ends the reasoning. If it never comes, the rest is reasoning too.

Some servers put the opening tag in the prompt, so the answer has only the closing one. Everything before it was
reasoning, but a stream shows that late. What has not been handed on by then is dropped.
"""

import re
from collections.abc import Iterable, Iterator

# Each opening tag with its closing tag, in lower case.
_TAGS = {
    **{
        f"<{name}>": f"</{name}>"
        for name in ("think", "thinking", "reasoning", "thought", "scratchpad", "seed:think", "mm:think")
    },
    "[think]": "[/think]",  # Magistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|channel|>analysis": "<|channel|>final<|message|>",  # gpt-oss
    "<|channel>thought": "<channel|>",  # Gemma
    "<|start_thinking|>": "<|end_thinking|>",  # Command
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThinker
}
_ALL = [*_TAGS, *_TAGS.values()]
_LONGEST = max(map(len, _ALL))
_TAG = re.compile("|".join(map(re.escape, _ALL)), re.IGNORECASE | re.ASCII)
_TAG_STARTS = {tag[:length] for tag in _ALL for length in range(1, len(tag))}


def without_reasoning(pieces: Iterable[str]) -> Iterator[str]:
    """Give a whole answer as one piece. Then nothing before a closing tag that stands alone is kept."""
    return filter(None, answer_pieces(pieces))


def answer_pieces(pieces: Iterable[str]) -> Iterator[str | None]:
    """Like `without_reasoning`, but gives None on learning that the pieces so far were reasoning."""
    held, closing = "", None
    for piece in pieces:
        text, start = held + piece, 0
        kept: list[str] = []
        for found in _TAG.finditer(text):
            tag = found[0].lower()
            if closing:
                closing = None if tag == closing else closing
            elif closing := _TAGS.get(tag):
                kept.append(text[start : found.start()])
            else:
                kept.clear()
                yield None
            start = found.end()
        end = _start_of_unfinished_tag(text, start)
        held = text[end:]
        if answer := "".join(kept) + ("" if closing else text[start:end]):
            yield answer
    if held and not closing:
        yield held


def _start_of_unfinished_tag(text: str, start: int) -> int:
    places = range(max(start, len(text) - _LONGEST), len(text))
    return next((place for place in places if text[place:].lower() in _TAG_STARTS), len(text))
