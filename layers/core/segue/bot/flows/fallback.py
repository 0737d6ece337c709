"""Flows and articles answer first. What they leave goes to a *fallback*: a language model, or the user's HTTP agent.

The fallback only adds words to the reply. It sees no commands and changes no task, and the open question follows it.
"""

from dataclasses import dataclass, replace

from segue.bot.commands import (
    Cancel,
    CannotHandle,
    Clarify,
    Command,
    Courtesy,
    OfferArticles,
    Repeat,
    Resume,
)
from segue.bot.flows.catalog import Catalog
from segue.bot.flows.messages import Burst
from segue.bot.flows.reply import Reply
from segue.bot.flows.situation import has_question
from segue.bot.understanding.message_kinds import clauses
from segue.contracts.agent import Agent, AgentRequest, Draft
from segue.contracts.errors import CallFailed
from segue.contracts.events import UserMessage
from segue.contracts.streams import Written


@dataclass(frozen=True)
class Fallback:
    agent: Agent
    # True if it answers from the help centre's passages. It then takes the place of an offer of titles.
    reads_articles: bool
    # True if the bot has no flow or article for customers, so that the fallback has the whole conversation.
    is_alone: bool

    def takes_over_from(self, catalog: Catalog, burst: Burst, message: UserMessage) -> Reply | None:
        """If the burst's last message is for the fallback: the reply that its answer is added to."""
        before, after = burst.before_last, burst.reply
        if (
            not before
            or after.must_stop
            or (before.task and before.task.step_id in catalog[before.task.flow_id].listens)
        ):
            return None
        asks = any(clause.is_question or clause.is_request for clause in clauses(message.content))
        if has_question(catalog, before) and not asks:
            # It is a try at an answer. The flow says what kind of answer it needs.
            return None
        is_talking = not has_question(catalog, before) and (self.is_alone or before.dialogue.fallback_spoke_last)
        left = [command for command in after.commands if self._is_left(command, is_talking=is_talking)]
        if message.object and not (is_talking and self.is_alone):
            return None
        if len(left) == len(after.commands):
            return before.without_offers()
        return after if any(isinstance(command, CannotHandle) for command in left) else None

    def answer(self, request: AgentRequest, draft: Draft, otherwise: Draft) -> Draft:
        """Puts its answer between the draft's segments and its ending. `otherwise` is the flows' own reply."""
        try:
            answer = self.agent.reply(request)
        except CallFailed as failure:
            if self.is_alone:
                raise
            return replace(otherwise, failure=failure)
        if answer.stream:
            return replace(draft, stream=answer.stream, otherwise=None if self.is_alone else otherwise)
        return draft.completed(Written(answer.segments, True, answer.handover_reason))

    def _is_left(self, command: Command, *, is_talking: bool) -> bool:
        """While the customer is talking with the fallback, a "yes" or a "never mind" is meant for it too."""
        match command:
            case CannotHandle():
                return command.problem is None
            case OfferArticles():
                return self.reads_articles
            case Clarify():
                return command.is_far
            case Courtesy() | Cancel() | Resume() | Repeat():
                return is_talking
        return False
