"""The flow engine: commands in, segments and a new DialogueState out.

Each module uses only those below it:

    reply_builder    one reply to a burst of messages
    fallback         what a language model or an HTTP agent answers in place of the flows
    triggers         one reply when the bot speaks first
    ending           the open question, the handover or the writing action that ends a reply
    messages         reads the burst's messages in turn
    situation        what understanding is told
    deploys          tasks whose flow has changed
    lapses           tasks whose session has ended
    consent          whether a writing action has the customer's word
    apply_commands   what one message does to the tasks
    tasks            the stack of tasks: start, pause, resume, cancel, end
    runner           does what the interpreter asks for, such as a look-up, and runs the system flows
    reply            the value that all of the above pass along
    session          the slots that all tasks share
    unseen           what to do about segments that the customer never got
    interpreter      the steps of one flow; it has no I/O
    choices          choices that come from data
    answers          a task's slots, and going back to correct one
    catalog          the bot's flows and the built-in ones
    templates        the sandbox for their text

No value is changed in place. A function returns a new state, so undoing something means keeping the old one.
"""
