actions:
  submit_refund: {slots: {ticket: R-1}}

tests:
  - name: a greeting offers the menu
    steps:
      - user: hello
        bot: [welcome, What can I do for you?]
        options: [Order status, Track a delivery, Refund, Talk to a person]
      - user: Order status
        bot: order number
      - user: 100268
        bot: [snow boots, being packed]

  - name: a refund is confirmed, and confirmed again after a correction
    steps:
      - user: I want a refund for order 100245
        bot: [down jacket, reason]
      - user: Wrong size
        bot: Shall I refund $149 for order 100245?
      - user: sorry, it's 100231
        bot: Shall I refund $89 for order 100231?
        calls: [find_order]
      - user: yes
        calls: [submit_refund]
        bot: [R-1, return label]
        state: {flow: null}

  - name: an order number sent first is not asked for again
    steps:
      - user: 100268
        options: [Order status, Track a delivery, Refund]
      - user: the first one
        bot: [snow boots, being packed]

  - name: a refund that is declined is not made
    steps:
      - user: I want a refund for order 100245
      - user: Changed my mind
      - user: no
        calls: []
        bot: left the order as it is

  - name: a refund is told even if the customer interrupts
    steps:
      - user: I want a refund for order 100268
      - user: Damaged
      - user: yes
        interrupted_after: 1
      - user: how can I pay
        bot: [won't be sent, PayPal]
        calls: []

  - name: an order is not refunded twice
    actions:
      find_order: {slots: {order: {status: delivered}, earlier_ticket: R-7}}
    steps:
      - user: I want a refund for order 100231
        calls: [find_order]
        bot: [already refunded, R-7]

  - name: a yes that is taken back at once refunds nothing
    steps:
      - user: I want a refund for order 100245
      - user: Damaged
      - user: [yes, "sorry, it's 100231"]
        calls: [find_order]
        bot: Shall I refund $89 for order 100231?

  - name: a refund that fails offers a person
    actions:
      submit_refund: {fails: true}
    steps:
      - user: I want a refund for order 100231
      - user: Damaged
      - user: yes
        bot: [can't confirm, a person]
      - user: yes
        state: {mode: HUMAN_ACTIVE}

  - name: side questions pause a refund
    steps:
      - user: I want a refund for order 100231
      - user: how much is shipping
        bot: [free over $50, reason]
      - user: where is my parcel
        state: {flow: delivery_tracking, paused: [refund_request]}
      - user: 100245
        bot: [local depot, reason]
        state: {flow: refund_request, slots: {order_number: 100231}}

  - name: an unknown order is asked for again
    steps:
      - user: track my order 000000
        bot: [can't find an order 000000, order number]

  - name: cards save typing
    steps:
      - card: {type: order, id: 100245}
        options: [Order status, Track a delivery, Refund, Change the delivery day]
      - user: Track a delivery
        bot: local depot
      - card: {type: product, id: P-318}
        user: is this in stock
        bot: [down jacket, $149]
        object: {type: product, id: P-318}

  - name: an answer that was cut short goes on after "ok"
    steps:
      - user: how much is shipping
        interrupted_after: 1
      - user: ok
        bot: [Express, abroad]
        not_bot: Standard

  - name: a complaint goes to a person
    steps:
      - user: I want to make a complaint
        state: {mode: HUMAN_ACTIVE}

  - name: asking after a refund starts no other
    steps:
      - user: when will I get my refund?
        bot: the way you paid
        state: {flow: null}

  - name: a question in the middle of a refund is answered, and is not taken as the reason
    steps:
      - user: I want a refund for order 100245
      - user: do I have to pay for the return?
        bot: [Returns are free, reason for the refund]
        state: {slots: {refund_reason: null}}
      - user: the zip broke after a day
      - user: how long will the refund take?
        bot: [within 5 days, Shall I refund $149]
        calls: []
      - user: yes
        calls: [submit_refund]

  - name: the playground's long answer can be interrupted
    steps:
      - user: How much is shipping?
        interrupted_after: 2
        bot: [Standard, Express]
      - user: Actually, I want a refund
        bot: order number
        not_bot: abroad
