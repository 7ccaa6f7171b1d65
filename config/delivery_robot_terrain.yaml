# A model with a category. The formula and the background are synthetic.
name: delivery-robot-terrain
features:
  load:    {unit: kg,  min: 0,   max: 10}
  speed:   {unit: m/s, min: 0.2, max: 2.0}
  terrain: {categories: [road, gravel, grass]}
model:
  formula: 140 - 3*load - 20*speed - 2*load*(terrain == "gravel") - 9*(terrain == "grass")
background:
  rows:
    - {load: 2, speed: 1.4, terrain: road}
    - {load: 5, speed: 1.2, terrain: road}
    - {load: 8, speed: 1.0, terrain: road}
    - {load: 4, speed: 0.8, terrain: gravel}
    - {load: 6, speed: 0.6, terrain: grass}
margin_minutes: 5
planning:
  speed: speed
  adjustable: [load, terrain]
