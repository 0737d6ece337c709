"""More mutations like those of `test_mutations`: for streams."""

import pytest

from segue.conversation import recovery, reply
from segue.conversation.rules import progress, segment_dispatcher, streams, unseen
from segue.conversation.rules import session_mode_manager as modes
from segue.conversation.streaming import StreamReader, _Sieve
from tests.simulation.mutation import require_caught

STREAMS = {
    "a planned segment no longer waits": (
        "stream", StreamReader.plan_what_has_come, "self._waiting = self._writer", "self._writer",
    ),
    "what was delivered is not said again": (
        "stream", StreamReader.read_start, "_Sieve(delivered,", "_Sieve([],",
    ),
    "nor are its pieces": (
        "stream", _Sieve._new_pieces, "self._limits.max_bytes", "None",
    ),
    "a send that a message meets is remembered": (
        "stream", segment_dispatcher.settle, "control.stream or was_cut", "control.stream",
    ),
    "new segments go last": (
        "P1 P5", streams.grow,
        "so_far + _unmerged(change, more.segments, str(len(so_far)))",
        "so_far + _unmerged(change, more.segments, str(len(so_far)))[::-1]",
    ),
    "a pause is set once the next segment is known": (
        "P3", streams._replace_plan, "control.due_at += now - before", "pass",
    ),
    "a segment goes out before the end": (
        "stream", streams.must_wait, "len(change.undelivered) <= control.stream.held", "True",
    ),
    "a dead stream's agent is not asked again": (
        "stream", progress.expire_stalled_work,
        "streams.finish(change, Written())",
        "from segue.conversation.stored_format import OpenTurn; here = change.position; "
        "control.mode, control.stream = Mode.INTERRUPTED, None; "
        "control.turn = OpenTurn(position=here, since=change.now, asked_at=change.now, unanswered_from=here)",
    ),
    "a cut-off is told": (
        "P12", streams.finish, "if not last.ended:", "if False:",
    ),
    "a whole stream gets no apology": (
        "stream", streams.finish, "if not last.ended:", "if True:",
    ),
    "what came before a failure is said": (
        "stream", streams.finish, "list(last.segments)", "list(last.segments) * last.ended",
    ),
    "a silent stream runs out of time": (
        "P12", StreamReader._take, "clock.now() + self._idle_ms", "clock.now() + 5 * self._idle_ms",
    ),
    "a dead worker's lease ends soon": (
        "P12", StreamReader._commit, "self._next_by + LEASE_MARGIN_MS", "self._ends_by + LEASE_MARGIN_MS",
    ),
    "each segment renews the lease": (
        "stream", streams.grow, "lease_until=lease_until, ", "",
    ),
    "a stream ends within the function's time": (
        "stream", StreamReader.__init__, "min(asked_at + STREAM_MS, invoked_at + STREAMS_END_MS)", "asked_at + 10**6",
    ),
    "a worker closes its stream when it dies": (
        "stream", reply.advance, "worker.close_stream()", "pass",
    ),
    "a worker looks before the first segment": (
        "stream", StreamReader.read_start, "self._writer.forget()", "pass",
    ),
    "a worker looks between segments": (
        "stream", StreamReader.wait, "self._writer.forget()", "pass",
    ),
    "a stop ends the stream": (
        "stream P2 P1 P5 rest", modes.move, "change.control.stream = None", "pass",
    ),
    "the last allowed message waits": (
        "stream", streams.must_wait, "control.cursor >= quota(change.limits) - 1", "False",
    ),
    "the rest is merged to fit the quota": (
        "stream", streams.finish, "len(segments) > quota(limits)", "False",
    ),
    "a request for a person is committed at once": (
        "P6", StreamReader.plan_what_has_come,
        "self._failure or self._waiting != Written()", "self._is_over or self._waiting.segments",
    ),
    "a stream's lease holds recovery back": (
        "stream", recovery._overdue, "streams.must_wait(change)", "False",
    ),
    "what is read whole has no more time than any answer": (
        "stream", StreamReader.read_start, "self._ends_by = self._next_by", "pass",
    ),
}  # fmt: skip
FALLBACK = {
    "the question is held": (
        "P1 P5", streams.begin, "held=len(ending)", "held=0",
    ),
    "a held question is not seen": (
        "P10", unseen.note_delivered,
        'bool(of_kind("question", [segment])) and (not of_kind("question", rest))', "True",
    ),
}  # fmt: skip
BY_THEME = {"streams": STREAMS, "fallback": FALLBACK}


@pytest.mark.parametrize(("theme", "rule"), [(theme, rule) for theme, rules in BY_THEME.items() for rule in rules])
def test_a_missing_rule_is_caught(theme, rule):
    require_caught(theme, *BY_THEME[theme][rule])
