"""Segue's side of the comparisons."""

import json
from pathlib import Path

from benchmarks.probes.handlers import answer, app, aws, last_said, post, use_virtual_clock, whole_turn
from benchmarks.probes.work import REFUND, first_answer, refund_cpu_ms, run_task, typical


def _turn(sender: str, text: str) -> list[str]:
    """With no message_id, since no peer looks for a repeat."""
    answer(sender, post(sender, text, message_id=None))
    return last_said(sender)


def cold_ingest(table: str) -> dict[str, float]:
    post("customer", REFUND[0][0])
    result = first_answer()
    Path(table).write_text(json.dumps(aws.partitions))
    return result


def cold_reply(table: str) -> dict[str, float]:
    aws.partitions.update(json.loads(Path(table).read_text()))
    answer("customer", 1)
    assert last_said("customer") == [REFUND[0][1]]
    return first_answer()


def turns(*lengths: str) -> dict[str, dict[str, float]]:
    """One refund after each number of real earlier turns. The lengths take turns, so that noise hits them alike."""
    for number in range(max(map(int, lengths))):
        _turn("long", REFUND[number % 4][0])
    rows: dict[str, list[dict[str, float]]] = {length: [] for length in lengths}
    for length in lengths:
        aws.partitions[length] = aws.partitions["long"][: 2 * int(length)]
    for length in lengths * 60:
        aws.used.clear()
        cpu_ms = refund_cpu_ms(lambda text, sender=length: _turn(sender, text), aws.cpu)
        used = {name: aws.used[name] / 4 for name in ("calls", "write_units", "bytes_read", "bytes_written")}
        rows[length].append({"cpu_ms": cpu_ms, **used})
        del aws.partitions[length][2 * int(length) :]
    return {length: typical(each) for length, each in rows.items()}


def bare_calls() -> dict[str, float]:
    """The floor: two boto3 calls as Segue makes them, a read and a write, with no logic between."""
    _turn("customer", REFUND[0][0])
    log, rows = app("reply").ports.log, []
    for _ in range(500):
        began = aws.cpu()
        log.append(*log.tail("customer", 1))
        rows.append({"cpu_ms": (aws.cpu() - began) * 1000, "calls": 2})
    return typical(rows)


def engine() -> dict[str, float]:
    from segue.contracts.agent import AgentRequest
    from segue.contracts.dialogue import DialogueState, Turn
    from segue.contracts.events import UserMessage

    agent, stored = app("reply").agent, ["{}"]

    def turn(text: str) -> list[str]:
        dialogue = DialogueState.model_validate_json(stored.pop())
        message = UserMessage(content=text, message_id="m", channel="web")
        dialogue = dialogue.evolve(pending_turn=Turn(turn_id="t", user_messages=[message]))
        draft = agent.reply(AgentRequest("customer", "request", 1, "web", dialogue))
        stored.append((draft.dialogue or dialogue).model_dump_json(exclude_none=True))
        return [segment.text for segment in draft.segments]

    return typical([{"cpu_ms": refund_cpu_ms(turn)} for _ in range(500)])


def write_units(*script: str) -> list[int]:
    """The write units of each three-segment turn in a conversation."""
    clock, found = use_virtual_clock("ingest", "reply"), []
    for text in script:
        before = len(aws.partitions["customer"])
        aws.used.clear()
        whole_turn(clock, "customer", text)
        events = [
            event for item in aws.partitions["customer"][before:] for event in json.loads(item["body"]["S"])["events"]
        ]
        if sum(event["type"] == "bot_message" for event in events) == 3 and aws.used["PutItem"] == 4:
            found.append(aws.used["write_units"])
    return found


if __name__ == "__main__":
    run_task(cold_ingest, cold_reply, turns, bare_calls, engine, write_units)
