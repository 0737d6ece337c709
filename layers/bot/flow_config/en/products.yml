slots:
  # A card of type `product` fills this slot, as an `order` card fills `order_number`.
  product_id:
    type: choice
    label: Product
    choices:
      - {value: P-204, label: Snow boots, synonyms: [boots, shoes]}
      - {value: P-318, label: Down jacket, synonyms: [jacket, coat]}

flows:
  product_details:
    name: Price and sizes
    description: The price, sizes and stock of a product
    examples: [is this in stock, what's the price, how much are the snow boots, what does the down jacket cost,
               what sizes do you have, do you have it in my size, tell me about this product, what do you sell]
    steps:
      - {type: collect, slot_name: product_id, response: {text: "Which product, the snow boots or the down jacket?"}}
      - {type: action, action: find_product, args: {language: en}}
      - type: action
        action: action_response
        args:
          text: |
            We have the {{ slots.product.name }} in stock, at {{ slots.product.price }}.

            Sizes run {{ slots.product.sizes }}. If you're between two, take the larger.
          object: {type: product, id: "{{ slots.product_id }}", title: "{{ slots.product.name | capitalize }}"}
