number: INV-9
issued: 2031-05-20
due: 2031-05-02
currency: GBP
lines:
  - {description: Sail, quantity: 2, unit_price: 140, amount: 240}
total: 240
