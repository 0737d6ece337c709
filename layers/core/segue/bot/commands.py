"""What understanding makes of a message. The flow engine runs these and nothing else."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from segue.bot import values
from segue.bot.grammar import Slot
from segue.bot.knowledge.articles import Article
from segue.contracts.dialogue import TaskContext

# The question whether to go ahead with a writing action is answered like a boolean slot of this name.
GO_AHEAD = "go ahead?"

Value = values.Value | bool


@dataclass(frozen=True)
class StartFlow:
    flow_id: str
    # True if the customer picked it from the flows that the bot offered.
    chosen: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class SetSlot:
    """Sets a slot of the active task, or of the one that the same message starts. None clears it."""

    name: str
    value: Value | None


@dataclass(frozen=True)
class InferredValue(SetSlot):
    """A value that only a language model has read. The task needs the customer's yes before a writing action."""


# A language model has passed over what may be a correction or a "no". So the task needs a new yes.
AGREEMENT_IN_DOUBT = InferredValue(GO_AHEAD, None)


@dataclass(frozen=True)
class Cancel:
    pass


@dataclass(frozen=True)
class Resume:
    """Goes back to the newest paused task."""


@dataclass(frozen=True)
class Clarify:
    flow_ids: tuple[str, ...]
    # True if none of them fits well. They are offered only because nothing else answers.
    is_far: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Repeat:
    pass


@dataclass(frozen=True)
class HandOver:
    pass


@dataclass(frozen=True)
class Courtesy:
    kind: Literal["greeting", "thanks", "acknowledgement", "wait", "goodbye", "old_button"]


@dataclass(frozen=True)
class CannotHandle:
    reason: Literal["not_supported", "clarification_rejected", "no_relevant_answer"] | None = None
    # Why the message gave the open question no value: a `values.Problem`, or a word such as "negated".
    problem: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Quote:
    """Answers with an article's passage. `others` are the next best articles."""

    article: Article
    others: tuple[Article, ...] = ()


@dataclass(frozen=True)
class OfferArticles:
    articles: tuple[Article, ...]


Command = (
    StartFlow
    | SetSlot
    | Cancel
    | Resume
    | Clarify
    | Repeat
    | HandOver
    | Courtesy
    | CannotHandle
    | Quote
    | OfferArticles
)


@dataclass(frozen=True)
class Situation:
    """Where the dialogue stands as a message is read."""

    task: TaskContext | None = None
    locale: values.Locale = values.ANYWHERE
    paused: list[TaskContext] = field(default_factory=list)
    # The slot that the open question asks for.
    asking: str | None = None
    # The words of that question, and the quick replies that the customer was last shown.
    question: str = ""
    options: list[str] = field(default_factory=list)
    # The task's slots that have been answered, oldest first.
    answered: list[str] = field(default_factory=list)
    # The task's slots that have a `choices_from`, with the choices that it gives now.
    current_slots: dict[str, Slot] = field(default_factory=dict)
    # False for a flow whose guard does not hold.
    may_request: Callable[[str], bool] = field(default=lambda flow_id: True, compare=False)
    # The messages just before this one that were not understood, or that led to the open offer.
    unclear: tuple[str, ...] = ()
    # The flows that an open clarifying question offers, in the order offered.
    offered_flows: list[str] = field(default_factory=list)
    # Or the paths of the articles that it offers. `offered_names` are the flows' names or the articles' titles.
    offered_articles: list[str] = field(default_factory=list)
    offered_names: list[str] = field(default_factory=list)
    # True if the open question is the offer of a person.
    offered_person: bool = False
    # True if the open question, of any kind, reached the customer before this message.
    question_seen: bool = True
    # True if nothing was said since, and no answer to it has failed. Only then is a mere "ok" a yes.
    question_is_last: bool = True
    # True if the message is read only to see whether it stops a writing action.
    before_action: bool = False
    # True if the burst goes on after this message.
    is_followed: bool = False
    # These two read the messages before this one, as {"role", "content"}, and the quick replies last delivered.
    history: Callable[[], list[dict[str, str]]] = field(default=list, compare=False)
    buttons: Callable[[], list[str]] = field(default=list, compare=False)
    # How long the turn has taken so far.
    seconds_spent: float = field(default=0, compare=False)

    @property
    def is_offering(self) -> bool:
        return bool(self.offered_flows or self.offered_articles or self.offered_person)
