"""A segment as text alone, for a messenger that cannot show its card, its image or its options."""

import re

from segue.contracts.segments import Segment

_FIRST_NUMBER = re.compile(r"\W*\d{1,2}(?!\d)")


def plain_text(segment: Segment, *, with_image: bool = True, with_options: bool = True) -> str:
    """Pass False for what is sent in the messenger's own way. A card is always written out."""
    lines = [segment.text]
    if card := segment.object:
        facts = (f"{name}: {value}" for name, value in (card.attributes or {}).items())
        lines += [card.title or f"{card.type} {card.id}", *facts]
    if with_image and segment.image:
        lines.append(segment.image)
    if with_options:
        numbered = can_be_numbered(segment)
        lines += [f"{f'{n}.' if numbered else '•'} {label}" for n, label in enumerate(segment.options or [], 1)]
    return "\n".join(filter(str.strip, lines))


def can_be_numbered(segment: Segment) -> bool:
    """False if a label begins with a small number, as a size or an amount does. "2" could then mean either."""
    labels = segment.options or []
    return bool(labels) and not any(_FIRST_NUMBER.match(label) for label in labels)
