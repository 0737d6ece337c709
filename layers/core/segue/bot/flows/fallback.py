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
from segue.contracts.streams import Written


@dataclass(frozen=True)
class Fallback:
    agent: Agent
    # True if it answers from the help centre's passages. It then takes the place of an offer of titles.
    reads_articles: bool
    # True if the bot has no flow or article for customers, so that the fallback has the whole conversation.
    is_alone: bool

    def takes_over_from(self, catalog: Catalog, burst: Burst) -> Reply | None:
        """If the burst's main message is for the fallback: the reply that its answer is added to."""
        if not burst.main or burst.reply.must_stop:
            return None
        message, commands, before = burst.main
        if before.task and before.task.step_id in catalog[before.task.flow_id].listens:
            return None
        asks = any(clause.is_question or clause.is_request for clause in clauses(message.content))
        if has_question(catalog, before) and (message.object or not asks):
            # It is a try at an answer. The flow says what kind of answer it needs.
            return None
        if message.object and not (message.content or self.is_alone):
            return None
        is_talking = not has_question(catalog, before) and (self.is_alone or before.dialogue.fallback_spoke_last)
        left = [command for command in commands if self._is_left(command, message.content, is_talking=is_talking)]
        if len(left) == len(commands):
            return before.without_offers()
        if any(isinstance(command, OfferArticles) for command in left):
            return burst.reply.without_offers()
        return burst.reply if any(isinstance(command, CannotHandle) for command in left) else None

    def answer(self, request: AgentRequest, draft: Draft, otherwise: Draft) -> Draft:
        """Puts its answer between the draft's segments and its ending. `otherwise` is the flows' own reply."""
        request = replace(request, said_first=draft.segments, question_follows=bool(draft.ending))
        try:
            answer = self.agent.reply(request)
        except CallFailed as failure:
            if self.is_alone:
                raise
            return replace(otherwise, failure=failure)
        if answer.stream:
            return replace(draft, stream=answer.stream, otherwise=None if self.is_alone else otherwise)
        # Only the last message's buttons can be pressed.
        said = [segment.evolve(options=None) for segment in answer.segments] if draft.ending else answer.segments
        return draft.completed(Written(said, True, answer.handover_reason))

    def _is_left(self, command: Command, text: str, *, is_talking: bool) -> bool:
        """While the customer talks with the fallback, a "yes", a "never mind" or a number is meant for it too."""
        match command:
            case CannotHandle():
                return command.problem is None or command.reason == "no_relevant_answer"
            case OfferArticles():
                return self.reads_articles
            case Clarify():
                return command.is_far or (is_talking and not any(map(str.isalpha, text)))
            case Courtesy() | Cancel() | Resume() | Repeat():
                return is_talking
        return False
