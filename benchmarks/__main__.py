"""Prints the comparison as a table, and the headline figures as one last line of JSON."""

import argparse
import json
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import cost, pauses, streaming
from benchmarks.probes.work import typical
from benchmarks.rig import BOT, Rig, Row, services, show
from segue_cli.project import ROOT

LENGTHS = ("8", "100", "1000")
SHOP_SCRIPT = (
    "hello",
    "where is my parcel",
    "100245",
    "check order 100231",
    "how much is shipping",
    "refund",
    "100268",
)
LIMITS = {
    "first_segment_vs_unstreamed": 0.4,
    "turn_cpu_vs_langgraph": 0.4,
    "engine_cpu_vs_botbuilder": 0.5,
    "cold_start_vs_langgraph": 0.5,
    "growth": 1.15,
    "write_units": 6,
    "pause_error_p99_ms": 25,
    "usd_per_million_turns": 35,
}


def alternate(rounds: int, **probes: Callable[[], Row]) -> dict[str, Row]:
    """The sides take turns, so that a slow minute on the machine slows them all. Each figure is a median."""
    runs = [{name: probe() for name, probe in probes.items()} for _ in range(rounds)]
    return {name: typical([run[name] for run in runs]) for name in probes}


def compare(rig: Rig, rasa: bool) -> Row:
    turn = alternate(
        5,
        segue=lambda: rig.segue("segue_side", "turns", 8)["8"],
        langgraph=lambda: rig.peer("langgraph", "turns", 8)["8"],
        bare_boto3=lambda: rig.segue("segue_side", "bare_calls"),
    )
    show("A turn on DynamoDB, after 8 earlier ones", turn)
    # A refund begins every fourth turn, so the one after 48 turns holds the 50th, and the one after 9,996 the 10,000th.
    ours = rig.segue("segue_side", "turns", *LENGTHS, 48, 9996)
    longer = {f"segue {length}": ours[length] for length in ("48", *LENGTHS[1:], "9996")}
    longer |= {f"langgraph {n}": row for n, row in rig.peer("langgraph", "turns", *LENGTHS[1:]).items()}
    if rasa:
        rig.peer("rasa", "train", rig.folder)
        longer |= {f"rasa {n}": row for n, row in rig.peer("rasa", "turns", rig.folder, *LENGTHS[:2]).items()}
    show("A turn on DynamoDB, by the number of earlier ones", longer)
    engine = alternate(
        5, segue=lambda: rig.segue("segue_side", "engine"), botbuilder=lambda: rig.peer("botbuilder", "engine")
    )
    show("The engine alone, in memory", engine)
    cold = alternate(
        7,
        ingest=lambda: rig.segue("segue_side", "cold_ingest", rig.folder / "table.json"),
        reply=lambda: rig.segue("segue_side", "cold_reply", rig.folder / "table.json"),
        langgraph=lambda: rig.peer("langgraph", "cold"),
        botbuilder=lambda: rig.peer("botbuilder", "cold"),
        **({"rasa": lambda: rig.peer("rasa", "cold", rig.folder)} if rasa else {}),
    )
    show("From a new process to its first answer", cold)
    return {
        "turn_cpu_vs_langgraph": turn["segue"]["cpu_ms"] / turn["langgraph"]["cpu_ms"],
        "engine_cpu_vs_botbuilder": engine["segue"]["cpu_ms"] / engine["botbuilder"]["cpu_ms"],
        "cold_start_vs_langgraph": max(cold[name]["seconds"] for name in ("ingest", "reply"))
        / cold["langgraph"]["seconds"],
        "growth": max(ours["9996"][name] / ours["48"][name] for name in ("cpu_ms", "bytes_read", "bytes_written")),
    }


def operate(rig: Rig) -> Row:
    write_units = max(rig.segue("segue_side", "write_units", *SHOP_SCRIPT, bot="shop"))
    with services("history") as (_, variables):
        dollars = cost.price(rig.segue("usage", "usage", **variables))
    show("Dollars per million three-segment turns", {name: {"usd": usd} for name, usd in dollars.items()})
    errors = pauses.measure(BOT, rig.folder)
    show("Pause error", {"20 conversations at once": errors})
    first = streaming.measure(rig.folder)
    show("To the first segment of a model's answer", {"three paragraphs": first})
    return {
        "first_segment_vs_unstreamed": first["streamed_ms"] / first["whole_ms"],
        "write_units": write_units,
        "pause_error_p99_ms": errors["committed_p99_ms"],
        "usd_per_million_turns": sum(dollars.values()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--python", default=sys.executable, help="the interpreter for Segue and its peers")
    parser.add_argument("--rasa", metavar="PYTHON", help="a Python 3.10 with which to install and measure Rasa too")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        rig = Rig(args.python, Path(folder))
        rig.build_bot("bot", BOT)
        rig.build_bot("shop", ROOT / "layers/bot")
        for peer, python in {"langgraph": args.python, "botbuilder": args.python, "rasa": args.rasa}.items():
            if python:
                rig.install(peer, python)
        figures = compare(rig, bool(args.rasa)) | operate(rig)
    show("Targets", {name: {"measured": figures[name], "at most": limit} for name, limit in LIMITS.items()})
    print(json.dumps({name: round(value, 3) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
