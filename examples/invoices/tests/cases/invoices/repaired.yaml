number: "inv #88"
issued: 2 May 2031
currency: eur
lines:
  - {item: Rope, qty: 3, price: "19.99", line_total: 59.97}
tax_rate: 19
total: {value: 71.36}
