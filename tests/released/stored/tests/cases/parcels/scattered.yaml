shipment:
  speed: Next Day
  contents:
    Tea Pot: {grams: 1.2 kg, _draft: true}
    cups: {grams: 300, count: 4}
address:
  - postcode: 3511 AB
city: Utrecht
packing: cups above Tea Pot
extras: "Ring twice.\nMind the step."
