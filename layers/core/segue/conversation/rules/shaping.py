"""Shapes what an agent said into what a channel is sent: within the channel's limits, named, and paced."""

import re
from itertools import accumulate, pairwise

from segue.contracts.language import count_chinese
from segue.contracts.plain_text import plain_text
from segue.contracts.segments import Segment, unmerged
from segue.contracts.settings import ChannelSettings

MAX_SEGMENTS = 20
MAX_PAUSE_MS = 30_000
MAX_PAUSES_MS = 120_000
JOINT = "\n"
# Where a long text is best cut, best first.
BREAKS = ("\n。！？", " ，；、")
# What loses its use if it is cut in two, largest first: a code fence; a link in Markdown or code in backticks;
# a code or a number in groups, such as 1Z 999 AA1 or € 1 299,50; any run of ASCII without a space, such as an address;
# and within that, a code or a number.
UNBREAKABLE = (
    r"(?s)```.*?```|~~~.*?~~~",
    r"\[[^\[\]\n]*\]\([^()\s]*\)|`[^`\n]*`",
    r"(?a)(?:[$€£¥+] ?)?\b[A-Z]*\d[A-Z\d]*(?:[-.,: \u00a0\u202f][A-Z\d]+\b)*",
    r"https?://[^\s，。；！？、）”]+|[!-~]+",
    r"(?a)\w+(?:[-.,:]\w+)*",
)


def shape(segments: list[Segment], delivered: list[Segment], channel: ChannelSettings, prefix: str) -> list[Segment]:
    """`delivered` is the delivered part of the reply just interrupted. A segment with no id gets one from `prefix`."""
    named = [
        segment.model_copy(update={"segment_id": segment.segment_id or f"{prefix}_{number}"})
        for number, segment in enumerate(segments, 1)
        if not is_blank(segment)
    ]
    fitted = _fit(_unrepeated(named, unmerged(delivered)), channel)
    # If all of the reply is a repeat, it is the answer to the new message too, and so it is said again.
    return paced(_unrepeated(fitted, delivered) or _fit(_unrepeated(named, []), channel))


def quota(channel: ChannelSettings) -> int:
    """The most messages in one reply."""
    return min(channel.max_segments or MAX_SEGMENTS, MAX_SEGMENTS)


def is_blank(segment: Segment) -> bool:
    return not (segment.text.strip() or segment.object or segment.image or segment.options)


def split_text(
    text: str, max_bytes: int | None, encoding: str = "utf-8", breaks: tuple[str, ...] = BREAKS
) -> list[str]:
    """Pieces that join up to `text`. None ends inside a character, link, code or number that fits into one piece."""
    if max_bytes is None or len(text.encode(encoding)) <= max_bytes:
        return [text]
    import regex  # It is slow to import, and few bots set max_bytes.

    pieces, start, inside = [], 0, _inside_unbreakable(text, max_bytes, encoding)
    while start < len(text):
        size = len(text[start : start + max_bytes].encode(encoding)[:max_bytes].decode(encoding, errors="ignore"))
        if start + size < len(text):
            ends = [found.end() for found in regex.finditer(r"\X", text[start : start + size + 1])][:-1]
            ends = [end for end in ends if start + end not in inside] or ends
            good = ([end for end in ends if end > size // 2 and text[start + end - 1] in marks] for marks in breaks)
            size = next(filter(None, good), ends or [size])[-1]
        pieces.append(text[start : start + size])
        start += size
    return pieces


def _inside_unbreakable(text: str, max_bytes: int, encoding: str) -> set[int]:
    spans = (found for pattern in UNBREAKABLE for found in re.finditer(pattern, text))
    return {
        at
        for found in spans
        if len(found[0].encode(encoding)) <= max_bytes
        for at in range(found.start() + 1, found.end())
    }


def split_message(text: str, max_bytes: int | None, encoding: str = "utf-8") -> list[str]:
    """Like `split_text`, but without pieces that are only white space. Channels refuse those."""
    pieces = split_text(text, max_bytes, encoding)
    return [piece for piece in pieces if piece.strip()] or pieces[:1]


def split_segment(segment: Segment, max_bytes: int | None, encoding: str) -> list[Segment]:
    return _split(segment, split_message(segment.text, max_bytes, encoding))


def typing_time(text: str) -> int:
    """A natural pause before `text`. A Chinese character says about as much as a short word."""
    return min(3000, 300 + 18 * len(text) + 52 * count_chinese(text[:150]))


def _unrepeated(segments: list[Segment], earlier: list[Segment]) -> list[Segment]:
    # Many agents number every reply from seg_1, so an id alone does not make a repeat.
    seen = {(segment.segment_id, segment.text) for segment in earlier}
    fresh = []
    for segment in segments:
        if (segment.segment_id, segment.text) not in seen:
            seen.add((segment.segment_id, segment.text))
            fresh.append(segment)
    return fresh


def _fit(segments: list[Segment], channel: ChannelSettings) -> list[Segment]:
    most, room, encoding = quota(channel), _room_for_text(segments, channel), channel.encoding
    if room == 0:
        # Written into the text now, they are split with it, and none is lost.
        written_out = {"options": None, "object": None, "image": None}
        return _fit([each.evolve(text=plain_text(each), **written_out) for each in segments], channel)
    pieces = [piece for each in segments for piece in split_segment(each, room, encoding)]
    if len(pieces) > most and (plainer := _with_one_image_and_card(segments)) != segments:
        return _fit(plainer, channel)
    merged = _merge_from_end(pieces, most, room, encoding)
    if len(merged) <= most:
        return merged
    packed = _pack(segments, room, encoding)
    return packed if len(packed) <= most and all(piece.text.strip() for piece in packed) else merged


def _room_for_text(segments: list[Segment], channel: ChannelSettings) -> int | None:
    """A messenger may have to write options, a card and an image's link into the text.

    Returns 0 if they would take more than half of a message.
    """
    if not (channel.max_bytes and channel.writes_out_extras):
        return channel.max_bytes
    extras = "".join(JOINT + text for each in segments if (text := plain_text(each.evolve(text=""))))
    room = channel.max_bytes - len(extras.encode(channel.encoding))
    return room if room >= max(channel.max_bytes // 2, 4) else 0


def _with_one_image_and_card(segments: list[Segment]) -> list[Segment]:
    """A merged message has room for one of each. So earlier images become links, and earlier cards their titles."""
    result = list(segments)
    for field in ("image", "object"):
        for index in [index for index, segment in enumerate(result) if getattr(segment, field)][:-1]:
            segment, media = result[index], getattr(result[index], field)
            text = media if field == "image" else media.title or media.id
            result[index] = segment.evolve(text=JOINT.join(filter(None, [segment.text, text])), **{field: None})
    return result


def _split(segment: Segment, texts: list[str]) -> list[Segment]:
    if texts == [segment.text]:
        return [segment]
    pieces = [
        Segment(text=text, segment_id=f"{segment.segment_id}.{number}", kind=segment.kind)
        for number, text in enumerate(texts, 1)
    ]
    return [*pieces[:-1], segment.model_copy(update={"text": texts[-1], "segment_id": pieces[-1].segment_id})]


def _merge_from_end(segments: list[Segment], most: int, max_bytes: int | None, encoding: str) -> list[Segment]:
    surplus = len(segments) - most
    if surplus <= 0:
        return segments
    groups: list[list[Segment]] = []
    size = 0
    for segment in reversed(segments):
        own = len(segment.text.encode(encoding))
        size += own + len(JOINT.encode(encoding))
        if groups and surplus and (max_bytes is None or size <= max_bytes):
            groups[-1].append(segment)
            surplus -= 1
        else:
            groups.append([segment])
            size = own
    return [_merge(group[::-1]) for group in reversed(groups)]


def _merge(segments: list[Segment]) -> Segment:
    if len(segments) == 1:
        return segments[0]
    return Segment(
        text=JOINT.join(segment.text for segment in segments),
        segment_id=segments[0].segment_id,
        delay_after=segments[-1].delay_after,
        options=next((segment.options for segment in reversed(segments) if segment.options), None),
        object=next((segment.object for segment in reversed(segments) if segment.object), None),
        image=next((segment.image for segment in reversed(segments) if segment.image), None),
        sources=segments,
    )


def _pack(segments: list[Segment], max_bytes: int | None, encoding: str) -> list[Segment]:
    """Fills each message completely. A segment counts as delivered with the message in which it ends."""
    whole = _merge(segments)
    pieces = _split(whole, split_text(whole.text, max_bytes, encoding, breaks=()))
    ends = list(accumulate(len(segment.text) + len(JOINT) for segment in segments))
    start = 0
    for piece in pieces:
        stop = start + len(piece.text)
        piece.sources = [each for each, end in zip(segments, ends, strict=True) if start < end - len(JOINT) <= stop]
        start = stop
    return pieces


def paced(segments: list[Segment]) -> list[Segment]:
    """Fills in and limits each pause but the last, in place."""
    left = MAX_PAUSES_MS
    for segment, following in pairwise(segments):
        wanted = typing_time(following.text) if segment.delay_after is None else segment.delay_after
        segment.delay_after = max(0, min(wanted, MAX_PAUSE_MS, left))
        left -= segment.delay_after
    return segments
