// What the example shop understands.
const order = (id, title) => ({ type: "order", id, title });
const product = (id, title) => ({ type: "product", id, title });

export const CUSTOMER = { id: "c-1001", name: "Kim" };
export const NOTICE = { name: "order_shipped", slots: { order_number: "100245" } };

export const SAMPLES = {
  en: {
    longAnswer: "How much is shipping?",
    interruption: "Actually, I want a refund",
    sayings: ["Hello", "I want a refund", "Where is my parcel?", "How can I pay?", "Talk to a person"],
    cards: [
      { ...order("100231", "Snow boots"), attributes: { Status: "Delivered" } },
      { ...order("100245", "Down jacket"), attributes: { Status: "Shipped" } },
      { ...order("100268", "Snow boots"), attributes: { Status: "Processing" } },
      { ...product("P-204", "Snow boots"), attributes: { Price: "$89" } },
      { ...product("P-318", "Down jacket"), attributes: { Price: "$149" } },
    ],
  },
  zh: {
    longAnswer: "运费多少？",
    interruption: "等一下，我要退款",
    sayings: ["你好", "我要退款", "快递到哪了？", "怎么付款？", "转人工"],
    cards: [
      { ...order("100231", "雪地靴"), attributes: { 状态: "已签收" } },
      { ...order("100245", "羽绒服"), attributes: { 状态: "已发货" } },
      { ...order("100268", "雪地靴"), attributes: { 状态: "处理中" } },
      { ...product("P-204", "雪地靴"), attributes: { 价格: "399元" } },
      { ...product("P-318", "羽绒服"), attributes: { 价格: "699元" } },
    ],
  },
};
