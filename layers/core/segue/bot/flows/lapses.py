"""Tells a customer who comes back after the session has ended that their unfinished request has lapsed.

The conversation layer leaves those tasks in `lapsed_tasks`. The bot offers to start the newest again, and that offer
says that it has lapsed. If the customer's message is about something else, the bot only says so.
"""

from segue.bot.flows.catalog import Catalog
from segue.bot.flows.reply import Reply
from segue.bot.flows.runner import Runner
from segue.contracts.dialogue import WROTE, DialogueState, TaskContext


def open_offer(runner: Runner, reply: Reply) -> Reply:
    """No offer is made if another question is open, as it is when a trigger has started the session."""
    offer = _offer(runner.catalog, reply.dialogue)
    if not offer or reply.task or reply.dialogue.is_offering or not runner.guard_holds(offer[0], reply.dialogue):
        return reply
    return reply.with_state(offered_flows=offer)


def is_offer_open(catalog: Catalog, dialogue: DialogueState) -> bool:
    return bool(dialogue.offered_flows) and dialogue.offered_flows == _offer(catalog, dialogue)


def ask(runner: Runner, reply: Reply) -> Reply:
    [flow_id] = reply.dialogue.offered_flows
    flow = runner.catalog[flow_id]
    return runner.phrase(reply, "offer_again", "question", flow.yes_and_no, name=flow.name)


def tell(runner: Runner, reply: Reply, *, offer_seen: bool) -> Reply:
    """Opens the reply with the lapsed requests that no offer names, and forgets them."""
    catalog, dialogue = runner.catalog, reply.dialogue
    if not dialogue.lapsed_tasks:
        return reply
    kept = dialogue.lapsed_tasks[-1:] if is_offer_open(catalog, dialogue) else []
    started = {task.flow_id for task in dialogue.tasks}
    opening = reply._replace(said=()).with_state(lapsed_tasks=kept)
    for task in [] if offer_seen else dialogue.lapsed_tasks[: len(dialogue.lapsed_tasks) - len(kept)]:
        flow_id = _requested(task)
        if flow_id in catalog and catalog[flow_id].is_named and flow_id not in started:
            name, done_in_part = catalog[flow_id].name, WROTE in task.trail
            opening = runner.phrase(opening, "lapsed", "statement", name=name, done_in_part=done_in_part)
    return opening.say(reply.said)


def _offer(catalog: Catalog, dialogue: DialogueState) -> tuple[str, ...]:
    """A task that has run a writing action is not offered again, because it would run that action again."""
    newest = dialogue.lapsed_tasks[-1:]
    return tuple(
        _requested(task) for task in newest if WROTE not in task.trail and catalog.is_for_customers(_requested(task))
    )


def _requested(task: TaskContext) -> str:
    return task.requested_flow_id or task.flow_id
