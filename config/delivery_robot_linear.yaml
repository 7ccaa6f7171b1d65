# A linear, synthetic variant: each contribution is the coefficient times the distance from the mean.
name: delivery-robot-linear
features:
  load:        {unit: kg,  min: 0,   max: 10}
  speed:       {unit: m/s, min: 0.2, max: 2.0}
  temperature: {unit: °C,  min: -5,  max: 40}
  slope:       {unit: "%", min: 0,   max: 15}
model:
  formula: 140 - 4.9*load - 20*speed + 0.4*temperature - 2.75*slope
background:
  method: mean
  csv: past_missions.csv
margin_minutes: 5
planning:
  speed: speed
  adjustable: [load, speed]
