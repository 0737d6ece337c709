slots:
  order_number: {type: text, label: Order number, description: The order that the customer means, pattern: '\d{6,}'}
  refund_reason: {type: text, label: Reason, description: Why the customer wants a refund}
  refund_confirmed: {type: boolean, label: Confirmation}

flows:
  order_status:
    name: Order status
    description: Check the status and details of an order
    examples:
      - check my order
      - what is the status of my order
      - has my order been processed
      - did my order go through
      - look up an order
      - what did I order
      - any update on my order
    steps:
      - {id: start, type: start, next: ask_order}
      - id: ask_order
        type: collect
        slot_name: order_number
        response: &which_order
          text: What's the order number? It has six digits.
          options: ["100231", "100245", "100268"]
        next: find
      - id: find
        type: action
        action: find_order
        next:
          - {if: slots.order, then: tell}
          - {else: not_found}
      - &not_found
        id: not_found
        type: action
        action: action_response
        args: {text: "I can't find an order {{ slots.order_number }}."}
        next: ask_order
      - id: tell
        type: action
        action: action_response
        args:
          text: |
            Order {{ slots.order_number }} is for the {{ slots.order.name.en }}, at {{ slots.order.price.en }}.

            {% if slots.order.status == 'delivered' %}It was delivered two days ago.
            {% elif slots.order.status == 'shipped' %}It has shipped and should arrive tomorrow.
            {% else %}It's being packed, and ships within one working day.{% endif %}
        next: end
      - {id: end, type: end}

  delivery_tracking:
    name: Track a delivery
    description: Find out where a parcel is and when it will arrive
    examples:
      - where is my parcel
      - where is my order
      - where is order 123456
      - track my package
      - track my order
      - when will it arrive
      - my delivery is late
      - my package hasn't arrived yet
      - I haven't received my order
      - it says delivered but it isn't here
      - when will it get here
      - has it shipped
      - what is the tracking number
    steps:
      - {id: start, type: start, next: ask_order}
      - {id: ask_order, type: collect, slot_name: order_number, response: *which_order, next: find}
      - id: find
        type: action
        action: find_order
        next:
          - {if: not slots.order, then: not_found}
          - {if: slots.order.status == 'processing', then: not_shipped}
          - {else: tell}
      - *not_found
      - id: not_shipped
        type: action
        action: action_response
        args:
          text: |
            Order {{ slots.order_number }} hasn't left our warehouse yet.

            It ships within one working day, and we'll email you the tracking code.
        next: end
      - id: tell
        type: action
        action: action_response
        args:
          text: |
            The tracking code for order {{ slots.order_number }} is {{ slots.order.tracking_code }}.

            {% if slots.order.status == 'delivered' %}It was left at your front door two days ago.
            {% else %}It reached your local depot this morning, and should be with you tomorrow.{% endif %}
        next: end
      - {id: end, type: end}

  refund_request:
    name: Refund
    description: Return or cancel an order and get the money back
    examples:
      - I want a refund
      - refund my order
      - how do I get a refund
      - I want my money back
      - give me my money back
      - I need to return an item
      - I want to return it
      - I'd like to return this
      - can I return my order
      - I want to send it back
      - cancel my order
      - I don't want it any more
      - it arrived damaged
      - you sent the wrong item
    steps:
      - {id: start, type: start, next: ask_order}
      - {id: ask_order, type: collect, slot_name: order_number, response: *which_order, next: find}
      - id: find
        type: action
        action: find_order
        next:
          - {if: slots.earlier_ticket, then: already_refunded}
          - {if: slots.order, then: found}
          - {else: not_found}
      - *not_found
      - id: found
        type: action
        action: action_response
        args: {text: "I've found order {{ slots.order_number }}: the {{ slots.order.name.en }}, at {{ slots.order.price.en }}."}
        next: ask_reason
      - id: ask_reason
        type: collect
        slot_name: refund_reason
        response:
          text: What's the reason for the refund?
          options: [Wrong size, Damaged, Changed my mind]
        validation:
          condition: slots.refund_reason | length <= 500
          failure_response: {text: "Could you put that in a few words?"}
        next: confirm
      - id: confirm
        type: collect
        slot_name: refund_confirmed
        response: {text: "Shall I refund {{ slots.order.price.en }} for order {{ slots.order_number }}?"}
        next:
          - {if: slots.refund_confirmed, then: submit}
          - {else: kept}
      - id: submit
        type: action
        action: submit_refund
        next:
          - {if: slots.earlier_ticket, then: already_refunded}
          - {else: submitted}
      - id: already_refunded
        type: action
        action: action_response
        args: {text: "Order {{ slots.order_number }} is already refunded. The reference is {{ slots.earlier_ticket }}."}
        next: end
      - id: submitted
        type: action
        action: action_response
        args:
          text: |
            Your refund for order {{ slots.order_number }} is submitted. The reference is {{ slots.ticket }}.

            {% if slots.order.status == 'processing' %}The order won't be sent, and the money will be back with you in 3 to 5 days.
            {% else %}We'll email you a free return label, and pay you within 5 days of getting the parcel back.{% endif %}
        next: end
      - id: kept
        type: action
        action: action_response
        args: {text: "No problem, I've left the order as it is."}
        next: end
      - {id: end, type: end}

  order_shipped:
    internal: true
    steps:
      - {type: action, action: action_response, args: {text: "Good news: order {{ slots.order_number }} has shipped."}}
