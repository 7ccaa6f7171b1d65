# Battery minutes of a delivery robot. The formula and the past missions are synthetic.
name: delivery-robot
features:
  load:        {unit: kg,  min: 0,   max: 10}
  speed:       {unit: m/s, min: 0.2, max: 2.0}
  temperature: {unit: °C,  min: -5,  max: 40}
  slope:       {unit: "%", min: 0,   max: 15}
model:
  formula: 160 - 3*load - 20*speed - 0.08*(temperature - 20)**2 - 1.5*slope - 0.25*load*slope
background:
  method: mean
  csv: past_missions.csv
margin_minutes: 5
planning:
  speed: speed
  adjustable: [load, speed]
  slope: slope
  idle_minutes: 400
