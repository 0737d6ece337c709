# 机器人先开口：顾客打开聊天窗口时、久未回答时，或店铺的服务器调用 POST /v1/triggers 时。
slots:
  rating:
    type: choice
    choices:
      - {value: 3, label: 满意, synonyms: [很好, 挺好, 不错]}
      - {value: 2, label: 一般, synonyms: [还行, 凑合]}
      - {value: 1, label: 不满意, synonyms: [很差, 太差, 不好]}

flows:
  system_chat_opened:
    steps:
      - type: action
        action: action_response
        args:
          text: "{% if customer.name %}{{ customer.name }}，{% endif %}您好！有什么可以帮您？"
          options: [订单查询, 物流查询, 退款申请, 转人工]

  system_idle:
    steps:
      - {type: action, action: action_response, args: {text: 不着急，您方便时回复我就好。}}

  # 这个流程和下一个流程的 order_number 由触发请求提供。
  order_shipped:
    internal: true
    steps:
      - {type: action, action: action_response, args: {text: "您的订单{{ slots.order_number }}已经发货。"}}
      - {type: set, slots: {last_order: "{{ slots.order_number }}"}}

  rate_delivery:
    name: 配送评价
    internal: true
    steps:
      - {type: collect, slot_name: rating, response: {text: "您觉得订单{{ slots.order_number }}的配送怎么样？"}}
      - {type: action, action: save_rating}
      - {type: action, action: action_response, args: {text: 感谢您的评价。}}
