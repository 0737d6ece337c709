"""The conversation layer: it stores messages, paces and interrupts replies, and hands over to people.

It knows the bot only as an `Agent`. Start reading at `ingest`, then `reply`. Both change a conversation through
`writer`, by the functions in `rules`.
"""
