now: 2030-01-02T10:00
customer: {id: c-1001, name: Kim}
actions:
  submit_refund: {slots: {ticket: R-1}}
  book_delivery: {}
  save_rating: {}

tests:
  - name: 按名字问候，并从自己的订单里选
    steps:
      - trigger: chat_opened
        bot: Kim，您好
      - user: 订单查询
        options: [雪地靴, 羽绒服]
      - user: 第二个
        bot: 订单100245

  - name: 查不到别人的订单
    steps:
      - user: 我要退款，订单100268
        not_bot: 查到了
        options: [雪地靴, 羽绒服]

  - name: 退款沿用刚查过的订单，但仍需确认
    customer: {}
    steps:
      - user: 100245的快递到哪了
      - user: 帮我退了吧
        bot: [订单100245, 退款原因]
      - user: 买错了
        calls: []
      - user: 确认
        calls: [submit_refund]

  - name: 沿用的订单可以换掉
    steps:
      - user: 100245的快递到哪了
      - user: 我要退款
      - user: 不是，另一个订单
        options: [雪地靴, 羽绒服]
      - user: 雪地靴
        bot: [订单100231, 退款原因]

  - name: 收到发货通知后改送货日期
    steps:
      - trigger: {name: order_shipped, slots: {order_number: "100245"}}
        bot: 订单100245已经发货
      - user: 改一下送货时间
      - user: 今天
        bot: [最早, 哪天]
      - user: 后天
        bot: 改到2030-01-04
      - user: 确认
        calls: [book_delivery]

  - name: 邀请评价并保存
    steps:
      - trigger: {name: rate_delivery, slots: {order_number: "100231"}}
        options: [满意, 一般, 不满意]
      - user: 不满意
        calls: [save_rating]
        bot: 感谢

  - name: 久未回答时提醒一次，之后仍可回答
    steps:
      - user: 查订单
      - wait_minutes: 6
        bot: 不着急
      - user: 羽绒服
        bot: 订单100245
