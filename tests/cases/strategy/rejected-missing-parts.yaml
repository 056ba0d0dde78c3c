metadata:
  name: Harbour Trend
indicators:
  technical_indicators: []
