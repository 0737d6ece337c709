"""Gives the figures in docs/values.md, from a data file that you have: `python -m benchmarks.values FILE`.

Each line of the file is a JSON object with `type`, `language`, `text`, `now` (an ISO time, or null) and the right
`value` (null if the text gives none). Each text is the answer to a question for a slot of that type.
"""

import json
import sys
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path

from segue.bot.commands import SetSlot, Situation
from segue.bot.grammar import FlowConfig
from segue.bot.knowledge.help_centre import HelpCentre
from segue.bot.understanding.builtin import Understanding
from segue.bot.understanding.matcher import Matcher
from segue.bot.values import Locale
from segue.contracts.base import Json
from segue.contracts.dialogue import TaskContext

CURRENCIES = {"en": "USD", "zh": "CNY"}


def stored(case: Json) -> object:
    step = {"id": "ask", "type": "collect", "slot_name": "value", "response": {"text": "?"}}
    form = {"slots": {"value": {"type": case["type"]}}, "flows": {"form": {"name": "Form", "steps": [step]}}}
    config = FlowConfig.model_validate(form)
    understanding = Understanding(config, Matcher.train(config), HelpCentre.index([]))
    now = datetime.fromisoformat(case["now"]).replace(tzinfo=UTC) if case["now"] else datetime.now(UTC)
    locale = Locale(now, CURRENCIES[case["language"]], case["language"])
    commands = understanding.understand(case["text"], Situation(TaskContext(flow_id="form"), locale, asking="value"))
    return next((command.value for command in commands if isinstance(command, SetSlot)), None)


def main() -> None:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for case in map(json.loads, Path(sys.argv[1]).read_bytes().splitlines()):
        value = stored(case)
        counts[case["type"]]["right" if value == case["value"] else "asked again" if value is None else "wrong"] += 1
    for kind, count in counts.items():
        shares = (f"{name} {count[name] / count.total():.3f}" for name in ("right", "asked again", "wrong"))
        print(f"{kind}, {count.total()} cases: {', '.join(shares)}")


if __name__ == "__main__":
    main()
