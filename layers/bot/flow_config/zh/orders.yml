slots:
  order_number: {type: text, label: 订单号, description: 顾客所说的订单, pattern: '\d{6,}'}
  refund_reason: {type: text, label: 退款原因, description: 顾客为什么要退款}
  refund_confirmed: {type: boolean, label: 确认退款}

flows:
  order_status:
    name: 订单查询
    description: 查看订单的状态和详情
    examples: [查一下订单, 我的订单怎么样了, 订单状态, 下单成功了吗, 看看我买了什么, 订单处理了吗, 查订单]
    steps:
      - {id: start, type: start, next: ask_order}
      - id: ask_order
        type: collect
        slot_name: order_number
        response: &which_order
          text: 请告诉我六位数的订单号。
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
        args: {text: "没有查到订单{{ slots.order_number }}。"}
        next: ask_order
      - id: tell
        type: action
        action: action_response
        args:
          text: |
            订单{{ slots.order_number }}的商品是{{ slots.order.name.zh }}，金额{{ slots.order.price.zh }}。

            {% if slots.order.status == 'delivered' %}这一单前天已经签收。
            {% elif slots.order.status == 'shipped' %}这一单已经发货，预计明天送达。
            {% else %}仓库正在打包，一个工作日内发出。{% endif %}
        next: end
      - {id: end, type: end}

  delivery_tracking:
    name: 物流查询
    description: 查询快递到了哪里、什么时候送到
    examples: [查一下物流, 快递到哪了, 包裹什么时候到, 发货了吗, 怎么还没发货, 怎么还没收到货, 快递单号是多少, 物流一直不更新, 催一下快递, 什么时候到, 帮我看看我的快递, 今天能发货吗]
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
            订单{{ slots.order_number }}还没有出库。

            一个工作日内会发出，到时会用短信把快递单号发给您。
        next: end
      - id: tell
        type: action
        action: action_response
        args:
          text: |
            订单{{ slots.order_number }}的快递单号是{{ slots.order.tracking_code }}。

            {% if slots.order.status == 'delivered' %}包裹前天已经送到您家门口。
            {% else %}包裹今天上午到了您附近的网点，预计明天送达。{% endif %}
        next: end
      - {id: end, type: end}

  refund_request:
    name: 退款申请
    description: 退货或取消订单，并退回货款
    examples: [退款, 我要退款, 申请退款, 我要退货, 想把钱退回来, 给我退钱, 这个我不想要了, 取消订单, 帮我退了吧, 收到的东西坏了, 发错货了,
               怎么退款, 还没发货想退款, 没收到货给我退款]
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
        args: {text: "查到了，订单{{ slots.order_number }}是{{ slots.order.name.zh }}，金额{{ slots.order.price.zh }}。"}
        next: ask_reason
      - id: ask_reason
        type: collect
        slot_name: refund_reason
        response:
          text: 请问退款原因是什么？
          options: [尺码不合适, 商品有破损, 买错了]
        validation:
          condition: slots.refund_reason | length <= 500
          failure_response: {text: 可以说得简短一些吗？}
        next: confirm
      - id: confirm
        type: collect
        slot_name: refund_confirmed
        response:
          text: "确认为订单{{ slots.order_number }}退款{{ slots.order.price.zh }}吗？"
          options: [确认, 不用了]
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
        args: {text: "订单{{ slots.order_number }}已经退款过了，受理编号{{ slots.earlier_ticket }}。"}
        next: end
      - id: submitted
        type: action
        action: action_response
        args:
          text: |
            订单{{ slots.order_number }}的退款已提交，受理编号{{ slots.ticket }}。

            {% if slots.order.status == 'processing' %}这一单不会再发货，货款3到5天内原路退回。
            {% else %}我们会安排免费上门取件，收到退货后5天内原路退款。{% endif %}
        next: end
      - id: kept
        type: action
        action: action_response
        args: {text: 好的，订单保持不变。}
        next: end
      - {id: end, type: end}

  order_shipped:
    internal: true
    steps:
      - {type: action, action: action_response, args: {text: "您的订单{{ slots.order_number }}已经发货。"}}
