"""DialogueState: what the customer is doing, with the Sessions and Turns in which they did it."""

from typing import Annotated, Literal

from pydantic import Field

from segue.contracts.base import SPARSE, Json, Model, Stored
from segue.contracts.events import BotMessage, FocusedObject, HumanMessage, UserMessage

# In a task's trail, this marks the place where a writing action ran.
WROTE = ""


class TaskContext(Stored, frozen=True):
    """One flow's progress. It has slots of its own, and a copy of the session's."""

    flow_id: str
    step_id: str | None = None
    slots: Json = Field(default_factory=dict)
    # The ids of the collect steps that the task has passed, oldest first, and WROTE for each writing action.
    trail: Annotated[tuple[str, ...], SPARSE] = ()
    # Slots answered on an earlier round of a loop. They are asked again when their step comes.
    stale: Annotated[tuple[str, ...], SPARSE] = ()
    # Slots that a card filled, which a newer card may replace.
    from_card: Annotated[tuple[str, ...], SPARSE] = ()
    # True for a flow that asks nothing, such as an FAQ. Its start and its end are not announced.
    aside: Annotated[bool, SPARSE] = False
    # Set while the task stands at a writing action: `asking` whether to go ahead, `due` to run, or `claimed`.
    action: Literal["asking", "due", "claimed"] | None = None
    # True if the customer has plainly asked for this task, or has answered one of its questions.
    agreed: Annotated[bool, SPARSE] = False
    # A yes that was given in a called flow holds only there. This is what the ids of that call's steps begin with.
    agreed_in: str | None = None
    # True if it holds a value that only a language model has read, and the customer has said no yes since.
    inferred: Annotated[bool, SPARSE] = False
    # The version of the flow that the task was last checked against.
    flow_version: str | None = None
    # In an internal flow: the flow that the customer asked for, and that linked here.
    requested_flow_id: str | None = None
    # Slots that the customer gave, and that their collect step has not accepted yet.
    unchecked: Annotated[tuple[str, ...], SPARSE] = ()
    # A session slot's value that was given before its step. No flow may see it until that step has checked it.
    given_early: Annotated[Json, SPARSE] = Field(default_factory=dict)
    # The session slots that this task has filled, as by a sign-in.
    filled_for_session: Annotated[tuple[str, ...], SPARSE] = ()
    # True once it must be cancelled: its sign-in has ended, or another customer has signed in.
    is_void: Annotated[bool, SPARSE] = False
    # What the `set` steps have replaced, by the trail's length at that time. A correction puts it back.
    before_set: Annotated[dict[int, Json], SPARSE] = Field(default_factory=dict)
    # The slots of a sign-in that is over. They take no value.
    closed: Annotated[tuple[str, ...], SPARSE] = ()
    # The message that asked for the task, kept for each slot whose choices were not known when it was read.
    unread_request: Annotated[dict[str, str], SPARSE] = Field(default_factory=dict)
    # True if a trigger started it, and the slots that the trigger gave. Those are never shared with the session.
    triggered: Annotated[bool, SPARSE] = False
    from_trigger: Annotated[tuple[str, ...], SPARSE] = ()


class SystemContext(Stored, frozen=True):
    """A flow that Segue starts by itself. The fields of each kind are its templates' `context`."""

    flow_id: str
    # The step at which it stopped, once it has run.
    step_id: str | None = None


class CollectSystemContext(SystemContext, frozen=True):
    flow_id: Literal["system_collect_information"] = "system_collect_information"
    slot_name: str
    response: Json


class StartedSystemContext(SystemContext, frozen=True):
    flow_id: Literal["system_task_started"] = "system_task_started"
    started_flow_id: str
    started_flow_name: str


class ResumedSystemContext(SystemContext, frozen=True):
    flow_id: Literal["system_task_resumed"] = "system_task_resumed"
    resumed_flow_id: str
    resumed_flow_name: str


class CanceledSystemContext(SystemContext, frozen=True):
    flow_id: Literal["system_task_canceled"] = "system_task_canceled"
    canceled_flow_id: str
    canceled_flow_name: str


class InterruptedSystemContext(SystemContext, frozen=True):
    flow_id: Literal["system_task_interrupted"] = "system_task_interrupted"
    interrupted_flow_id: str
    interrupted_flow_name: str
    started_flow_id: str
    started_flow_name: str


class CannotHandleSystemContext(SystemContext, frozen=True):
    flow_id: Literal["system_cannot_handle"] = "system_cannot_handle"
    reason: str | None = None


class CompletedSystemContext(SystemContext, frozen=True):
    flow_id: Literal["system_completed"] = "system_completed"
    previous_flow_name: str


KnownSystemContext = Annotated[
    CollectSystemContext
    | StartedSystemContext
    | ResumedSystemContext
    | CanceledSystemContext
    | InterruptedSystemContext
    | CannotHandleSystemContext
    | CompletedSystemContext,
    Field(discriminator="flow_id"),
]
# A newer version may have stored a kind that this one does not know.
AnySystemContext = Annotated[KnownSystemContext | SystemContext, Field(union_mode="left_to_right")]


class MessageForActions(Stored, frozen=True):
    """The text of the message being read, with the attachments of its whole burst."""

    text: str = ""
    attachments: list[Json] = Field(default_factory=list)


class Turn(Model):
    """A burst of the customer's messages, and what was delivered in answer."""

    turn_id: str
    user_messages: list[UserMessage] = Field(default_factory=list)
    assistant_messages: list[BotMessage | HumanMessage] = Field(default_factory=list)


class Session(Model):
    """A stretch of turns with no long silence in it."""

    session_id: str
    started_at: int
    last_activity_at: int
    closed_at: int | None = None


class DialogueState(Stored, frozen=True):
    """Sessions and Turns are views of the log and are not held here, so the state never grows with the conversation."""

    active_task: TaskContext | None = None
    paused_tasks: list[TaskContext] = Field(default_factory=list)
    active_system_flow: AnySystemContext | None = None
    focused_object: FocusedObject | None = None
    current_session_id: str | None = None
    # What the shop's server has said about the customer. Only the conversation layer changes it.
    customer: Annotated[Json, SPARSE] = Field(default_factory=dict)
    # Rises with each change of `customer`. `person_version` is its value when one person last gave way to another.
    customer_version: Annotated[int, SPARSE] = 0
    person_version: Annotated[int, SPARSE] = 0
    # The slots that all tasks share, and the `customer_version` that they and the tasks were made for.
    session_slots: Annotated[Json, SPARSE] = Field(default_factory=dict)
    made_for: Annotated[int, SPARSE] = 0
    # A digest of the question at which the customer was last nudged.
    nudged_at_question: str | None = None
    # True if a nudge or a trigger has asked something else since the open question.
    asked_in_between: Annotated[bool, SPARSE] = False
    # True if the language model or the HTTP agent gave the last reply, in place of the flows.
    fallback_spoke_last: Annotated[bool, SPARSE] = False
    # Turns in a row that were not understood.
    failures: Annotated[int, SPARSE] = 0
    # An open offer of flows, of articles or of a person. It is asked in place of the active task's question.
    offered_flows: Annotated[tuple[str, ...], SPARSE] = ()
    # The path and the title of each.
    offered_articles: Annotated[tuple[tuple[str, str], ...], SPARSE] = ()
    offered_person: Annotated[bool, SPARSE] = False
    # The messages that led to the offer or were not understood. The next message may complete them.
    unclear: Annotated[tuple[str, ...], SPARSE] = ()
    # True if the open question is all that the flow has said since a writing action. It must then reach the customer.
    question_owed: Annotated[bool, SPARSE] = False
    # These two last for one turn: how many writing actions it has run, and why it will end in a handover.
    writes: Annotated[int, SPARSE] = 0
    handover_reason: str | None = Field(default=None, alias="handoff")
    # The message that led to the turn's writing action, for the actions that follow it.
    action_message: MessageForActions | None = None
    # Tasks that were unfinished when the last session ended, without their values. The customer is still to be told.
    lapsed_tasks: Annotated[list[TaskContext], SPARSE] = Field(default_factory=list)
    # The turn being answered. It is never stored, and joins its Session only when its reply is committed.
    pending_turn: Turn | None = Field(default=None, exclude=True)

    @property
    def is_offering(self) -> bool:
        return self.offered_person or bool(self.offered_flows or self.offered_articles)

    @property
    def tasks(self) -> list[TaskContext]:
        """Oldest first, so the active one is last."""
        return [*self.paused_tasks, *filter(None, [self.active_task])]

    def with_tasks(self, tasks: list[TaskContext]) -> "DialogueState":
        return self.evolve(paused_tasks=tasks[:-1], active_task=tasks[-1] if tasks else None)

    def without_tasks(self) -> "DialogueState":
        """Keeps only what belongs to the session: no task, offer or open question."""
        kept = ("current_session_id", "session_slots", "made_for")
        return DialogueState(**{name: getattr(self, name) for name in kept}).with_news_from(self)

    def with_news_from(self, newer: "DialogueState") -> "DialogueState":
        """Takes over what a request can change while an agent works: the card and the customer."""
        names = ("focused_object", "customer", "customer_version", "person_version")
        return self.evolve(**{name: getattr(newer, name) for name in names})

    def published(self) -> Json:
        """The state as the API shows it, without the fields that only the flow engine needs."""
        task = {"flow_id", "step_id", "slots"}
        shown: Json = {"active_task": task, "paused_tasks": {"__all__": task}}
        shown |= dict.fromkeys(("active_system_flow", "focused_object", "current_session_id", "session_slots"), True)
        return self.model_dump(include=shown)
