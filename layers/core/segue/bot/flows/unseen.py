"""What the flow engine does about segments that the customer never got.

The state is saved before its reply is delivered, so it can be ahead of the customer. The conversation layer says what
was not delivered, in the AgentRequest. The next reply then treats each kind of segment in its own way:

    announcement   is forgotten
    question       is asked again; until then only a value with a pattern, or a choice, can answer it
    outcome        is said again, always
    statement      is said again if the customer has not moved on to something else
"""

from collections.abc import Sequence
from typing import NamedTuple

from segue.contracts.agent import AgentRequest
from segue.contracts.dialogue import DialogueState
from segue.contracts.segments import Segment, of_kind


class Seen(NamedTuple):
    """Which question the customer had seen when they wrote. It stops counting once that question changes."""

    # The flow whose task asked it.
    flow_id: str | None = None
    # Or it was an offer: a clarifying question, or the offer of a person.
    offer: bool = False
    # True if nothing at all has been said since.
    is_last: bool = False


def seen_question(request: AgentRequest) -> Seen:
    dialogue = request.dialogue
    if not request.question_seen or request.after_action or of_kind("question", request.unseen):
        return Seen()
    if dialogue.is_offering:
        return Seen(offer=True, is_last=request.question_is_last)
    return Seen(
        flow_id=dialogue.active_task.flow_id if dialogue.active_task else None, is_last=request.question_is_last
    )


def was_asked_by_person(question: str, person_said: str) -> bool:
    """True if the last message before a hand-back ends with the bot's own question, word for word."""
    asked, said = ("".join(filter(str.isalnum, text)).casefold() for text in (question, person_said))
    return bool(asked) and said.endswith(asked)


def said_again(request: AgentRequest, *, moved_on: bool) -> list[Segment]:
    """The undelivered segments that open the new reply."""
    if request.after_action:
        return [segment for segment in request.unseen if segment.kind != "question"]
    return of_kind("outcome", request.unseen) + ([] if moved_on else of_kind("statement", request.unseen))


def keep_owed_question(
    request: AgentRequest, dialogue: DialogueState, said: Sequence[Segment]
) -> tuple[DialogueState, list[Segment]]:
    """A question such as "Paid. Anything else?" may be all that a flow says about a writing action, so it is owed.

    If the new reply asks it again, it stays owed in the state. If not, it is returned, to be said as an outcome.
    """
    owed = of_kind("question", request.unseen) if request.dialogue.question_owed else []
    if not owed:
        return dialogue, []
    # The first segments of the question may have been delivered, so compare only the end.
    asked = of_kind("question", list(said))[-len(owed) :]
    if [segment.text for segment in asked] == [segment.text for segment in owed]:
        return dialogue.evolve(question_owed=True), []
    return dialogue, [Segment(text=segment.text, kind="outcome") for segment in owed]
