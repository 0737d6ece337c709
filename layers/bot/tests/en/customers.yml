now: 2030-01-02T10:00
customer: {id: c-1001, name: Kim}
actions:
  submit_refund: {slots: {ticket: R-1}}
  book_delivery: {}
  save_rating: {}

tests:
  - name: a customer is greeted by name and picks from their own orders
    steps:
      - trigger: chat_opened
        bot: Hi Kim!
      - user: Order status
        options: [Snow boots, Down jacket]
      - user: the second one
        bot: Order 100245
      - user: Track a delivery
      - user: the boots
        bot: order 100231

  - name: another customer's order cannot be reached
    steps:
      - user: I want a refund for order 100268
        not_bot: found order
        options: [Snow boots, Down jacket]
      - card: {type: order, id: 100268}
        not_bot: found order
        options: [Snow boots, Down jacket]

  - name: a refund is for the order that was just looked up, and still needs a yes
    customer: {}
    steps:
      - user: where is order 100245
      - user: I want a refund for it
        bot: [order 100245, reason]
      - user: Damaged
        calls: []
        bot: Shall I refund $149 for order 100245?
      - user: yes
        calls: [submit_refund]

  - name: a number in the request wins over the remembered order
    steps:
      - user: where is order 100245
      - user: refund order 100231
        bot: [order 100231, reason]

  - name: the remembered order can be turned down
    steps:
      - user: where is order 100245
      - user: I want a refund
      - user: no, the other order
        options: [Snow boots, Down jacket]
      - user: Snow boots
        bot: [order 100231, reason]

  - name: a customer who starts again is asked which order
    steps:
      - user: where is order 100245
      - user: I want a refund
      - user: cancel
      - user: I want a refund
        bot: Which order

  - name: a delivery day lies in the future
    steps:
      - trigger: {name: order_shipped, slots: {order_number: "100245"}}
        bot: order 100245 has shipped
      - user: change the delivery date
        bot: Which day
      - user: today
        bot: [earliest, Which day]
      - user: Friday
        bot: Shall we deliver order 100245 on 2030-01-04?
      - user: yes
        calls: [book_delivery]
        bot: booked for 2030-01-04

  - name: a notice about another order does not change a refund
    steps:
      - user: I want a refund for order 100231
      - user: Damaged
      - trigger: {name: order_shipped, slots: {order_number: "100245"}}
      - user: yes
        bot: refund for order 100231 is submitted

  - name: a rating is asked for and saved
    steps:
      - trigger: {name: rate_delivery, slots: {order_number: "100231"}}
        options: [Good, Average, Poor]
      - user: great
        calls: [save_rating]
        bot: Thank you

  - name: a silent customer is nudged once, and can still answer
    steps:
      - user: check my order
      - wait_minutes: 6
        bot: Take your time
      - wait_minutes: 6
        bot: []
      - user: Down jacket
        bot: Order 100245

  - name: a product named in the request wins over the remembered order
    steps:
      - user: where is order 100245
      - user: I want to return the boots
        bot: [order 100231, reason]
