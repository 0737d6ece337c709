slots:
  # product 类型的卡片会填入这个槽位，就像 order 卡片会填入 order_number。
  product_id:
    type: choice
    label: 商品
    choices:
      - {value: P-204, label: 雪地靴, synonyms: [靴子, 鞋子]}
      - {value: P-318, label: 羽绒服, synonyms: [外套, 衣服]}

flows:
  product_details:
    name: 商品咨询
    description: 商品的价格、尺码和库存
    examples: [这个有货吗, 这个怎么卖, 雪地靴多少钱, 羽绒服什么价格, 有哪些尺码, 尺码偏大还是偏小, 介绍一下这个商品, 你们卖什么]
    steps:
      - {type: collect, slot_name: product_id, response: {text: 您想了解雪地靴还是羽绒服？}}
      - {type: action, action: find_product, args: {language: zh}}
      - type: action
        action: action_response
        args:
          text: |
            {{ slots.product.name }}现在有货，售价{{ slots.product.price }}。

            尺码有{{ slots.product.sizes }}，介于两个尺码之间建议选大一号。
          object: {type: product, id: "{{ slots.product_id }}", title: "{{ slots.product.name }}"}
