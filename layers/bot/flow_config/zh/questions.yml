# 不提问的流程：随时可以回答，答完后继续正在办理的任务。
# 关于店铺的常见问题，由 knowledge/ 里的文章回答。
flows:
  complaint:
    name: 投诉
    description: 投诉店铺或服务
    examples: [我要投诉, 你们服务太差了, 太不像话了, 我要举报你们, 重复扣款了]
    steps:
      - {type: action, action: action_response, args: {text: 很抱歉给您带来不好的体验。}}
      - {type: action, action: action_response, args: {text: 我这就为您转接客服团队，他们会在这里回复您。}}
      - {type: action, action: action_handoff}

  help:
    name: 帮助
    description: 这个助手能做什么
    examples: [你能做什么, 你会什么, 我想咨询一下, 有个问题想问, 你是谁, 你是机器人吗, 菜单]
    steps:
      - type: action
        action: action_response
        args:
          text: |
            我是店里的智能助手。

            可以帮您查订单、查物流、改送货日期、办退款，也可以解答商品问题。
          options: [订单查询, 物流查询, 退款申请, 转人工]

  # 名为 system_<短语> 的流程会替换内置短语。正在办理任务时 context.busy 为真。
  system_greeting:
    steps:
      - {type: start, next: [{if: not context.busy, then: welcome}]}
      - {type: action, action: action_response, args: {text: 您好，我在的。}, next: end}
      - id: welcome
        type: action
        action: action_response
        args:
          text: |
            您好，欢迎光临我们的冬装店！

            我可以帮您查订单、查物流、办退款。

            请问有什么可以帮您？
          options: [订单查询, 物流查询, 退款申请, 转人工]
