number: INV-10
issued: 2031-05-20
currency: GBP
lines:
  - {description: Oar, quantity: 2, price: 60}
total: 60
