"""Turns one message into commands for the flow engine. `builtin` puts the stages in order:

    offered          1. Is it a label that the bot offered, or the position of one?
    message_kinds    2. What kind of message is it, and what does it negate?
    slot_extractor   3. Which values does it give, and for which slots? `free_text` reads those that have no type.
    requests         4. Which flow does it ask for? 5. Or which article answers it?

One rule holds throughout: no guess is stored. When a message can be read in two ways, the bot asks again.
"""
