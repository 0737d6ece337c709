actions:
  submit_refund: {slots: {ticket: R-1}}

tests:
  - name: 问候后给出菜单
    steps:
      - user: 在吗
        bot: 欢迎光临
        options: [订单查询, 物流查询, 退款申请, 转人工]
      - user: 订单查询
        bot: 订单号
      - user: 100268
        bot: [雪地靴, 正在打包]

  - name: 更正订单号后重新确认退款
    steps:
      - user: 我要退款，订单100245
        bot: [羽绒服, 退款原因]
      - user: 物流太慢了
        state: {slots: {refund_reason: 物流太慢了}}
      - user: 不对，是１００２３１
        bot: 确认为订单100231退款399元吗？
      - user: 确认
        calls: [submit_refund]
        bot: [R-1, 上门取件]

  - name: 先发订单号再说诉求，不再追问订单号
    steps:
      - user: ["100245", 我要退款]
        state: {slots: {order_number: 100245}}

  - name: 中间打个招呼，订单号也不会丢
    steps:
      - user: 100245
        options: [订单查询, 物流查询, 退款申请]
      - user: 在吗
      - user: 稍等
      - user: 物流查询
        bot: 明天送达

  - name: 问退款进度不会再退一次
    steps:
      - user: 我的退款怎么还没到
        bot: 5天内原路退款
        state: {flow: null}

  - name: 不确认就不退款
    steps:
      - user: 我要退款，订单100245
      - user: 买错了
      - user: 不用了
        calls: []
        state: {flow: null}

  - name: 被打断也会告知退款结果
    steps:
      - user: 我要退款，订单100268
      - user: 商品有破损
      - user: 确认
        interrupted_after: 1
      - user: 包邮吗
        bot: [不会再发货, 满99元包邮]

  - name: 插问物流后回到退款
    steps:
      - user: 我要退款，订单100231
      - user: 先查一下物流
        state: {flow: delivery_tracking, paused: [refund_request]}
      - user: 100245
        bot: [明天送达, 退款原因]

  - name: 卡片自动填槽
    steps:
      - card: {type: order, id: 100245}
      - user: 快递到哪了
        bot: 明天送达
      - card: {type: product, id: P-204}
        user: 这个有货吗
        bot: [雪地靴, 399元]

  - name: 转人工
    steps:
      - user: 转人工
        state: {mode: HUMAN_ACTIVE}

  - name: 退款途中的提问会得到回答，不会被当成退款原因
    steps:
      - user: 我要退款，订单100245
      - user: 能用支付宝吗
        bot: [微信、支付宝, 退款原因]
        state: {slots: {refund_reason: null}}
      - user: 穿了一天拉链就坏了
      - user: 退款多久到账？
        bot: [5天内原路退款, 确认为订单100245退款699元吗？]
        calls: []
      - user: 确认
        calls: [submit_refund]

  - name: 演示页面的长回答可以被打断
    steps:
      - user: 运费多少？
        interrupted_after: 2
        bot: [满99元包邮, 加急件]
      - user: 等一下，我要退款
        bot: 订单号
        not_bot: 国外
