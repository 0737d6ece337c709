"""Checks that each `call` step names a flow that may be called, and that the calls come to an end."""

from collections.abc import Iterator

from segue.bot.flows.catalog import SYSTEM_FLOWS
from segue.bot.grammar import SYSTEM_PREFIX, CallStep, CollectStep
from segue.bot.steps import BadCall, Route
from segue_cli.bot.flow_files import FlowFiles
from segue_cli.bot.flow_map import FlowMap, loop_in
from segue_cli.bot.problems import Problem, suggest
from segue_cli.bot.yaml_file import Place


def check_calls(files: FlowFiles, flow_map: FlowMap) -> Iterator[Problem]:
    for flow_id in flow_map.flows:
        for called, place in _calls(files, flow_id):
            if called.startswith(SYSTEM_PREFIX):
                yield place.error("a system flow cannot be called", "Call one of the bot's own flows.")
            elif called not in files.flows:
                yield place.error(f"unknown flow `{called}`", suggest(called, files.flows))
            elif flow_id in SYSTEM_FLOWS and _collects(flow_map, called):
                yield place.error(f"a system flow cannot call `{called}`, which collects a slot", "Link to it instead.")
    yield from _check_loops(files, flow_map)
    yield from _check_limits(files, flow_map)


def _calls(files: FlowFiles, flow_id: str) -> Iterator[tuple[str, Place]]:
    for index, step in enumerate(files.config.flows[flow_id].steps):
        if isinstance(step, CallStep):
            yield step.flow, files.flows[flow_id].at("steps", index, "flow")


def _collects(flow_map: FlowMap, flow_id: str) -> bool:
    return any(isinstance(step, CollectStep) for step in flow_map.steps_of(flow_map.with_called([flow_id])))


def _check_loops(files: FlowFiles, flow_map: FlowMap) -> Iterator[Problem]:
    remaining = dict(flow_map.called)
    while loop := loop_in(remaining):
        place = next(place for called, place in _calls(files, loop[-2]) if called == loop[-1])
        remedy = "Remove one of these calls. To repeat steps, name an earlier one in `next`."
        yield place.error(f"flows call each other in a loop: {' -> '.join(loop)}", remedy)
        for flow_id in loop[1:]:
            del remaining[flow_id]


def _check_limits(files: FlowFiles, flow_map: FlowMap) -> Iterator[Problem]:
    """Tries only the flows whose called flows are sound, so that one mistake is one error."""
    sound: set[str] = set()
    for flow_id in flow_map.called_first():
        if not sound.issuperset(flow_map.called[flow_id]):
            continue
        try:
            if flow_map.called[flow_id]:
                Route(flow_map.flows[flow_id], flow_map.flows)
            sound.add(flow_id)
        except BadCall as error:
            yield files.flows[flow_id].error(f"flow `{flow_id}` calls too much: {error}", "Use `link` for some calls.")
