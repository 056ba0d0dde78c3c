number: INV-11
issued: 2031-05-20
currency: USD
customer: {name: Harbour Stores, fax: "0123"}
lines:
  - {description: Flag, quantity: 1, unit_price: 8}
total: 8
