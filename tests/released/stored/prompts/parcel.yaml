items:
  - {name: lamp, grams: 800, count: 1}
