slots:
  # 已登录的顾客从自己的订单里选；访客没有订单列表，需要报订单号。
  order_number: {label: 订单号, description: 顾客所说的订单, pattern: '\d{6,}', choices_from: slots.orders}
  last_order: {scope: session}
  refund_reason: {label: 退款原因, description: 顾客为什么要退款}
  delivery_day: {type: date, label: 送货日期}
  refund_confirmed: {type: boolean, label: 确认退款}
  day_confirmed: {type: boolean, label: 确认改期}

flows:
  # 下面的流程都调用它。返回时 order_number 和 order 已经填好。
  choose_order:
    internal: true
    steps:
      - {id: start, type: start, next: [{if: customer, then: list}]}
      - type: collect
        slot_name: order_number
        response: {text: 请告诉我六位数的订单号。, options: ["100231", "100245", "100268"]}
        next: find
      - {id: list, type: action, action: list_orders, args: {language: zh}}
      - {type: collect, slot_name: order_number, response: {text: 请问是哪个订单？}}
      - {id: find, type: action, action: find_order, args: {language: zh}, next: [{if: slots.order, then: end}]}
      - {type: action, action: action_response, args: {text: "没有查到订单{{ slots.order_number }}。"}, next: start}

  order_status:
    name: 订单查询
    description: 查看订单的状态和详情
    examples: [查一下订单, 我的订单怎么样了, 订单状态, 下单成功了吗, 看看我买了什么, 订单处理了吗, 查订单, 这一单现在什么状态]
    steps:
      - {type: call, flow: choose_order}
      - {type: set, slots: {last_order: "{{ slots.order_number }}"}}
      - type: action
        action: action_response
        args:
          text: |
            订单{{ slots.order_number }}的商品是{{ slots.order.name }}，金额{{ slots.order.price }}。

            {% if slots.order.status == 'delivered' %}这一单前天已经签收。
            {% elif slots.order.status == 'shipped' %}这一单已经发货，预计明天送达。
            {% else %}仓库正在打包，一个工作日内发出。{% endif %}

  delivery_tracking:
    name: 物流查询
    description: 查询快递到了哪里、什么时候送到
    examples: [查一下物流, 快递到哪了, 包裹什么时候到, 发货了吗, 怎么还没发货, 怎么还没收到货, 快递单号是多少, 物流一直不更新,
               催一下快递, 什么时候到, 帮我看看我的快递, 今天能发货吗, 几号能送到, 这一单到哪里了, 我买的靴子到哪了]
    steps:
      - {type: call, flow: choose_order}
      - {type: set, slots: {last_order: "{{ slots.order_number }}"}}
      - type: action
        action: action_response
        args:
          text: |
            {% if slots.order.status == 'processing' %}订单{{ slots.order_number }}还没有出库。
            {% else %}订单{{ slots.order_number }}的快递单号是{{ slots.order.tracking_code }}。{% endif %}

            {% if slots.order.status == 'delivered' %}包裹前天已经送到您家门口。
            {% elif slots.order.status == 'shipped' %}包裹今天上午到了您附近的网点，预计明天送达。
            {% else %}一个工作日内会发出，到时会用短信把快递单号发给您。{% endif %}

  refund_request:
    name: 退款申请
    description: 退货或取消订单，并退回货款
    examples: [退款, 我要退款, 申请退款, 我要退货, 想把钱退回来, 给我退钱, 这个我不想要了, 取消订单, 帮我退了吧, 收到的东西坏了, 发错货了,
               怎么退款, 还没发货想退款, 没收到货给我退款, 把这件衣服退了]
    steps:
      # “退了吧”指的是刚查过的订单。只沿用一次，顾客重新发起时会再问是哪一单。
      - &use_last_order {type: set, slots: {order_number: "{{ slots.order_number or slots.last_order }}", last_order: null}}
      - {type: call, flow: choose_order, next: [{if: slots.earlier_ticket, then: already_refunded}]}
      - &found
        type: action
        action: action_response
        args: {text: "查到了，订单{{ slots.order_number }}是{{ slots.order.name }}，金额{{ slots.order.price }}。"}
      - type: collect
        slot_name: refund_reason
        response: {text: 请问退款原因是什么？, options: [尺码不合适, 商品有破损, 买错了]}
        validation:
          condition: slots.refund_reason | length <= 500
          failure_response: {text: 可以说得简短一些吗？}
      - type: collect
        slot_name: refund_confirmed
        response: {text: "确认为订单{{ slots.order_number }}退款{{ slots.order.price }}吗？", options: [确认, 不用了]}
        next: [{if: not slots.refund_confirmed, then: kept}]
      - {type: action, action: submit_refund, next: [{if: slots.earlier_ticket, then: already_refunded}]}
      - type: action
        action: action_response
        args:
          text: |
            订单{{ slots.order_number }}的退款已提交，受理编号{{ slots.ticket }}。

            {% if slots.order.status == 'processing' %}这一单不会再发货，货款3到5天内原路退回。
            {% else %}我们会安排免费上门取件，收到退货后5天内原路退款。{% endif %}
        next: end
      - id: already_refunded
        type: action
        action: action_response
        args: {text: "订单{{ slots.order_number }}已经退款过了，受理编号{{ slots.earlier_ticket }}。"}
        next: end
      - &kept {id: kept, type: action, action: action_response, args: {text: 好的，订单保持不变。}}

  delivery_date:
    name: 修改送货日期
    description: 指定订单在哪一天送货
    examples: [改一下送货时间, 我要改配送日期, "请改到{delivery_day}送货", 能不能换个日子再送, 送货的时候我不在家, 预约送货, 快递晚几天再送]
    steps:
      - *use_last_order
      - {type: call, flow: choose_order, next: [{if: slots.order.status == 'delivered', then: too_late}]}
      - *found
      - type: collect
        slot_name: delivery_day
        response: {text: 您希望哪天送到？}
        validation:
          condition: slots.delivery_day > now.strftime('%Y-%m-%d')
          failure_response: {text: 最早只能约明天。}
      - type: collect
        slot_name: day_confirmed
        response: {text: "确认把订单{{ slots.order_number }}改到{{ slots.delivery_day }}送货吗？", options: [确认, 不用了]}
        next: [{if: not slots.day_confirmed, then: kept}]
      - {type: action, action: book_delivery}
      - {type: action, action: action_response, args: {text: "已为您约好{{ slots.delivery_day }}送货。"}, next: end}
      - {id: too_late, type: action, action: action_response, args: {text: "订单{{ slots.order_number }}已经签收了。"}, next: end}
      - *kept
