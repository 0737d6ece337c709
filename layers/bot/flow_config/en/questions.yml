# Flows that ask nothing. They answer at any time, and the task under way then carries on.
# Questions about the shop itself are answered from the articles in knowledge/.
flows:
  complaint:
    name: Make a complaint
    description: Complain about the shop or its service
    examples: [I want to make a complaint, I have a complaint, this is unacceptable, your service is terrible, I was charged twice]
    steps:
      - {type: action, action: action_response, args: {text: I'm sorry about that.}}
      - {type: action, action: action_response, args: {text: "I'm passing you to our support team, who can put it right. They will reply here."}}
      - {type: action, action: action_handoff}

  help:
    name: Help
    description: What this assistant can do
    examples: [what can you do, I need help, can you help me, I have a question, who are you, are you a bot, show me the menu]
    steps:
      - type: action
        action: action_response
        args:
          text: |
            I'm the shop's automated assistant.

            I can check an order, track a delivery or change its day, arrange a refund and answer questions about our products.
          options: [Order status, Track a delivery, Refund, Talk to a person]

  # A flow named system_<phrase> replaces a built-in phrase. `context.busy` is true in the middle of a task.
  system_greeting:
    steps:
      - {type: start, next: [{if: not context.busy, then: welcome}]}
      - {type: action, action: action_response, args: {text: Hello!}, next: end}
      - id: welcome
        type: action
        action: action_response
        args:
          text: |
            Hello, and welcome to our winter shop!

            I can check an order, track a delivery or arrange a refund.

            What can I do for you?
          options: [Order status, Track a delivery, Refund, Talk to a person]
