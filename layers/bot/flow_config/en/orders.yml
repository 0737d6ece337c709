slots:
  # A signed-in customer picks from their own orders. A guest has no list, and gives a number.
  order_number: {label: Order number, description: The order that the customer means, pattern: '\d{6,}', choices_from: slots.orders}
  last_order: {scope: session}
  refund_reason: {label: Reason, description: Why the customer wants a refund}
  delivery_day: {type: date, label: Delivery day}
  refund_confirmed: {type: boolean, label: Confirmation}
  day_confirmed: {type: boolean, label: Confirmation}

flows:
  # The flows below call this one. It comes back with `order_number` and `order` filled.
  choose_order:
    internal: true
    steps:
      - {id: start, type: start, next: [{if: customer, then: list}]}
      - type: collect
        slot_name: order_number
        response: {text: "What's the order number? It has six digits.", options: ["100231", "100245", "100268"]}
        next: find
      - {id: list, type: action, action: list_orders, args: {language: en}}
      - {type: collect, slot_name: order_number, response: {text: "Which order do you mean?"}}
      - {id: find, type: action, action: find_order, args: {language: en}, next: [{if: slots.order, then: end}]}
      - {type: action, action: action_response, args: {text: "I can't find an order {{ slots.order_number }}."}, next: start}

  order_status:
    name: Order status
    description: Check the status and details of an order
    examples: [check my order, what is the status of my order, has my order been processed, did my order go through,
               look up an order, what did I order, any update on my order, show my orders, list the things I bought]
    steps:
      - {type: call, flow: choose_order}
      - {type: set, slots: {last_order: "{{ slots.order_number }}"}}
      - type: action
        action: action_response
        args:
          text: |
            Order {{ slots.order_number }} is for the {{ slots.order.name }}, at {{ slots.order.price }}.

            {% if slots.order.status == 'delivered' %}It was delivered two days ago.
            {% elif slots.order.status == 'shipped' %}It has shipped and should arrive tomorrow.
            {% else %}It's being packed, and ships within one working day.{% endif %}

  delivery_tracking:
    name: Track a delivery
    description: Find out where a parcel is and when it will arrive
    examples: [where is my parcel, where is my order, where is order 123456, track my package, track my order,
               when will it arrive, my delivery is late, my package hasn't arrived yet, I haven't received my order,
               it says delivered but it isn't here, when will it get here, has it shipped, what is the tracking number,
               which day is it being delivered, where are my things, where is my jacket]
    steps:
      - {type: call, flow: choose_order}
      - {type: set, slots: {last_order: "{{ slots.order_number }}"}}
      - type: action
        action: action_response
        args:
          text: |
            {% if slots.order.status == 'processing' %}Order {{ slots.order_number }} hasn't left our warehouse yet.
            {% else %}The tracking code for order {{ slots.order_number }} is {{ slots.order.tracking_code }}.{% endif %}

            {% if slots.order.status == 'delivered' %}It was left at your front door two days ago.
            {% elif slots.order.status == 'shipped' %}It reached your local depot this morning, and should be with you tomorrow.
            {% else %}It ships within one working day, and we'll email you the tracking code.{% endif %}

  refund_request:
    name: Refund
    description: Return or cancel an order and get the money back
    examples: [I want a refund, refund my order, how do I get a refund, I want my money back, give me my money back,
               I need to return an item, I want to return it, I'd like to return this, can I return my order,
               I want to send it back, cancel my order, I don't want it any more, it arrived damaged, you sent the wrong item]
    steps:
      # "Refund it" means the order that was just looked up. That counts once, so a customer who starts again is asked.
      - &use_last_order {type: set, slots: {order_number: "{{ slots.order_number or slots.last_order }}", last_order: null}}
      - {type: call, flow: choose_order, next: [{if: slots.earlier_ticket, then: already_refunded}]}
      - &found
        type: action
        action: action_response
        args: {text: "I've found order {{ slots.order_number }}: the {{ slots.order.name }}, at {{ slots.order.price }}."}
      - type: collect
        slot_name: refund_reason
        response: {text: "What's the reason for the refund?", options: [Wrong size, Damaged, Changed my mind]}
        validation:
          condition: slots.refund_reason | length <= 500
          failure_response: {text: "Could you put that in a few words?"}
      - type: collect
        slot_name: refund_confirmed
        response: {text: "Shall I refund {{ slots.order.price }} for order {{ slots.order_number }}?"}
        next: [{if: not slots.refund_confirmed, then: kept}]
      - {type: action, action: submit_refund, next: [{if: slots.earlier_ticket, then: already_refunded}]}
      - type: action
        action: action_response
        args:
          text: |
            Your refund for order {{ slots.order_number }} is submitted. The reference is {{ slots.ticket }}.

            {% if slots.order.status == 'processing' %}The order won't be sent, and the money will be back with you in 3 to 5 days.
            {% else %}We'll email you a free return label, and pay you within 5 days of getting the parcel back.{% endif %}
        next: end
      - id: already_refunded
        type: action
        action: action_response
        args: {text: "Order {{ slots.order_number }} is already refunded. The reference is {{ slots.earlier_ticket }}."}
        next: end
      - &kept {id: kept, type: action, action: action_response, args: {text: "No problem, I've left the order as it is."}}

  delivery_date:
    name: Change the delivery day
    description: Choose the day on which an order is delivered
    examples: [change the delivery date, reschedule my delivery, "can you deliver it on {delivery_day}", deliver it another day,
               I won't be home that day, I want to choose a delivery day, postpone the delivery, I'm away so bring it later]
    steps:
      - *use_last_order
      - {type: call, flow: choose_order, next: [{if: slots.order.status == 'delivered', then: too_late}]}
      - *found
      - type: collect
        slot_name: delivery_day
        response: {text: "Which day would suit you?"}
        validation:
          condition: slots.delivery_day > now.strftime('%Y-%m-%d')
          failure_response: {text: The earliest that we can deliver is tomorrow.}
      - type: collect
        slot_name: day_confirmed
        response: {text: "Shall we deliver order {{ slots.order_number }} on {{ slots.delivery_day }}?"}
        next: [{if: not slots.day_confirmed, then: kept}]
      - {type: action, action: book_delivery}
      - {type: action, action: action_response, args: {text: "Your delivery is booked for {{ slots.delivery_day }}."}, next: end}
      - {id: too_late, type: action, action: action_response, args: {text: "Order {{ slots.order_number }} is already delivered."}, next: end}
      - *kept
