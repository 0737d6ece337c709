slots:
  # A card of type `product` fills this slot, as an `order` card fills `order_number`.
  product_id: {type: choice, label: Product, choices: [P-204, P-318, boots, jacket]}

flows:
  product_details:
    name: Price and sizes
    description: The price, sizes and stock of a product
    examples:
      - is this in stock
      - what's the price
      - how much are the snow boots
      - what does the down jacket cost
      - what sizes do you have
      - do you have it in my size
      - tell me about this product
      - what do you sell
    steps:
      - {id: start, type: start, next: ask_product}
      - id: ask_product
        type: collect
        slot_name: product_id
        response:
          text: Which product, the snow boots or the down jacket?
          options: [Snow boots, Down jacket]
        next: find
      - {id: find, type: action, action: find_product, next: tell}
      - id: tell
        type: action
        action: action_response
        args:
          text: |
            We have the {{ slots.product.name.en }} in stock, at {{ slots.product.price.en }}.

            Sizes run {{ slots.product.sizes }}. If you're between two, take the larger.
        next: end
      - {id: end, type: end}
