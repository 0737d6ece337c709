"""What the shop's server has said about the customer. It lies in the DialogueState, and lasts for the session.

A token does not hold it, so that it cannot be read from one. It is stored when the token is made. If a new session
starts while that token is still valid, the customer is carried into that session.
"""

from segue.contracts.base import Json, digest
from segue.contracts.channel import DEFAULT_CHANNEL
from segue.contracts.dialogue import DialogueState
from segue.conversation.change import Change


def remember(change: Change, customer: Json | None, token_expires_at: int | None = None) -> None:
    """None leaves the customer as it is. An empty object signs them out."""
    control = change.control
    if customer is None:
        return
    # The digest saves a read of the state for each message that names the same customer again.
    if (new_digest := digest(customer) if customer else None) != control.customer_digest:
        change.save_dialogue(_with_customer(change.dialogue, customer))
        control.customer_digest, control.customer_until = new_digest, None
    if customer and token_expires_at:
        control.customer_until = token_expires_at


def note_channel(change: Change, channel: str) -> None:
    """A token is for the web chat. On another channel, the same id may belong to another person."""
    if change.control.customer_until and channel != DEFAULT_CHANNEL and not change.settings.shared_sender_ids:
        remember(change, {})


def for_new_session(change: Change) -> Json:
    control = change.control
    if change.now < (control.customer_until or 0):
        return change.dialogue.customer
    control.customer_digest = control.customer_until = None
    return {}


def _with_customer(dialogue: DialogueState, customer: Json) -> DialogueState:
    """A guest who signs in is still the same person. So is a customer whose `id` stays the same."""
    version, old = dialogue.customer_version + 1, dialogue.customer
    dialogue = dialogue.evolve(customer=customer, customer_version=version)
    if not old or (old.get("id") is not None and old["id"] == customer.get("id")):
        return dialogue
    return dialogue.evolve(person_version=version, focused_object=None)
