import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.contracts.segments import Segment, unmerged
from segue.contracts.settings import ChannelSettings
from segue.conversation.rules.shaping import shape, split_text, typing_time

FAMILY = "👨‍👩‍👧‍👦"


def shaped(segments, **limits):
    segments = [Segment(text=each) if isinstance(each, str) else each for each in segments]
    return shape(segments, [], ChannelSettings(**limits), "seg")


def texts(segments, **limits):
    return [segment.text for segment in shaped(segments, **limits)]


def test_pauses_are_clamped_each_and_in_all():
    wanted = [-5, 99_000, 30_000, 30_000, 29_000, 5000, 5000, 0]
    pauses = [each.delay_after for each in shaped([Segment(text="x", delay_after=ms) for ms in wanted])]
    assert pauses[:-1] == [0, 30_000, 30_000, 30_000, 29_000, 1000, 0]


def test_a_missing_pause_follows_the_next_segments_length():
    assert shaped(["a", "a much longer sentence"])[0].delay_after == typing_time("a much longer sentence")
    assert typing_time("four") < typing_time("四个汉字") < typing_time("x" * 10_000) == 3000


def test_segments_past_twenty_are_merged_into_the_last():
    assert texts(map(str, range(23))) == [*map(str, range(19)), "19\n20\n21\n22"]


def test_a_repeat_needs_the_same_id_and_text():
    segments = [Segment(segment_id=name, text=text) for name, text in ["1a", "1a", "1b", "2a"]]
    assert texts([*segments, "x", "x", " "]) == ["a", "b", "a", "x", "x"]


@pytest.mark.parametrize(
    ("text", "max_bytes", "pieces"),
    [
        ("one two three", 9, ["one two ", "three"]),
        ("你好吗。我很好", 15, ["你好吗。", "我很好"]),
        (f"a{FAMILY}{FAMILY}", 30, [f"a{FAMILY}", FAMILY]),
        ("🇨🇳🇩🇪", 12, ["🇨🇳", "🇩🇪"]),
        ("abe\u0301", 4, ["ab", "e\u0301"]),
    ],
)
def test_text_is_split_at_natural_places_and_never_inside_a_character(text, max_bytes, pieces):
    assert split_text(text, max_bytes) == pieces


@pytest.mark.parametrize(
    "whole",
    [
        "https://shop.example/a?b=1,2",
        "PK-542001.CN",
        "1299.50",
        "1,299",
        "1 299,50",
        "$ 1 299",
        "1Z 999 AA1 0123 4567 84",
        "GB29 NWBK 6016 1331",
        "+49 151 000",
        "~~~\na b\nc d\n~~~",
        "kim@shop.example",
        "[the form](http://a.b/c)",
        "`make run`",
        "```\nls -l\npwd\n```",
    ],
)
@pytest.mark.parametrize("before", ["see it here ", "请看这里的内容"])
def test_a_link_code_or_number_is_not_cut_if_it_fits_one_message(whole, before):
    for max_bytes in range(len(whole), 45):
        for max_segments in (None, 2):
            pieces = texts([f"{before}{whole} ok", "fine"], max_bytes=max_bytes, max_segments=max_segments)
            assert any(whole in piece for piece in pieces), pieces


def test_quick_replies_stay_on_the_last_piece():
    pieces = shaped([Segment(text="one two three", options=["ok"])], max_bytes=9)
    assert [(piece.segment_id, piece.options) for piece in pieces] == [("seg_1.1", None), ("seg_1.2", ["ok"])]


def test_white_space_that_is_left_over_is_not_sent():
    [piece] = shaped([Segment(text="12345678\n", options=["ok"])], max_bytes=8)
    assert (piece.text, piece.options) == ("12345678", ["ok"])


def test_text_is_packed_tight_where_only_that_keeps_both_limits():
    assert texts(["aaaaaa", "bb bb", "cccccc"], max_bytes=10, max_segments=2) == ["aaaaaa\nbb ", "bb\ncccccc"]


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.text("éß 。界😀", min_size=1, max_size=30), max_size=8), st.integers(4, 60), st.integers(1, 6))
def test_fitting_keeps_max_bytes_and_loses_no_text(parts, max_bytes, max_segments):
    fitted = shaped(parts, max_bytes=max_bytes, max_segments=max_segments)
    wanted = "".join(part for part in parts if part.strip())
    assert all(segment.text.strip() and len(segment.text.encode()) <= max_bytes for segment in fitted)
    for said in (fitted, unmerged(fitted)):
        assert "".join("".join(segment.text for segment in said).split()) == wanted.replace(" ", "")
    if len(wanted.encode()) + len(parts) <= (max_bytes - 3) * max_segments:
        assert len(fitted) <= max_segments
