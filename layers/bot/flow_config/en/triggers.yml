# The bot speaks first: when the chat opens, after a silence, or when the shop's server calls POST /v1/triggers.
slots:
  rating:
    type: choice
    choices:
      - {value: 3, label: Good, synonyms: [great, excellent, perfect]}
      - {value: 2, label: Average, synonyms: [so-so, not bad]}
      - {value: 1, label: Poor, synonyms: [bad, terrible, awful]}

flows:
  system_chat_opened:
    steps:
      - type: action
        action: action_response
        args:
          text: "Hi{% if customer.name %} {{ customer.name }}{% endif %}! How can I help?"
          options: [Order status, Track a delivery, Refund, Talk to a person]

  system_idle:
    steps:
      - {type: action, action: action_response, args: {text: Take your time. I'm here when you're ready.}}

  # The trigger gives this flow and the next one their `order_number`.
  order_shipped:
    internal: true
    steps:
      - {type: action, action: action_response, args: {text: "Good news: order {{ slots.order_number }} has shipped."}}
      - {type: set, slots: {last_order: "{{ slots.order_number }}"}}

  rate_delivery:
    name: Rate the delivery
    internal: true
    steps:
      - {type: collect, slot_name: rating, response: {text: "How was the delivery of order {{ slots.order_number }}?"}}
      - {type: action, action: save_rating}
      - {type: action, action: action_response, args: {text: Thank you for telling us.}}
