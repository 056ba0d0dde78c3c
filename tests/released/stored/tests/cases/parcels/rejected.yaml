items:
  - {name: anvil, grams: 15000, count: 0}
  - {name: anvil, grams: 15000, count: 1}
tare: 500
packing: anvil above piano
