// The planned and the measured charge along a route.
"use strict";

function addShape(parent, tag, attributes) {
  const shape = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}

function drawTrail(parent, trail, reserve, cutOut) {
  const floor = reserve + cutOut;
  const known = (line) => line.filter((point) => !point.includes(null));
  const [planned, measured] = [known(trail.planned), known(trail.measured)];
  const length = Math.max(trail.length, ...measured.map(([along]) => along)) || 1;
  const place = (along) => (trail.unit === "m" ? metres(along) : `${Math.round(along)} min`);
  const pointsOf = (line) => line.map(([along, charge]) => `${(100 * along) / length},${100 - 100 * charge}`).join(" ");

  const plot = add(parent, "div", "plot");
  const levels = add(plot, "div", "levels");
  const svg = addShape(plot, "svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": "Planned and measured charge" });
  const drawLine = (kind, line) => addShape(svg, "polyline", { class: kind, points: pointsOf(line) });
  for (const charge of [1, 0.75, 0.5, 0.25, 0]) {
    add(levels, "span", "", percent(charge));
    drawLine("grid", [[0, charge], [length, charge]]);
  }
  if (floor) drawLine("reserve", [[0, floor], [length, floor]]);
  drawLine("planned", planned);
  drawLine("measured", measured);
  const latest = measured.at(-1);
  if (latest) drawLine("latest", [latest, latest]);
  const ticks = add(plot, "div", "ticks");
  for (const along of [0, length / 2, length]) add(ticks, "span", "", place(along));

  const keys = add(parent, "ul", "keys");
  const end = planned.at(-1)?.[1];
  add(keys, "li", "measured", latest ? `Measured: ${percent(latest[1])} at ${place(latest[0])}` : "Not measured yet");
  if (planned.length) add(keys, "li", "planned", `Planned: ${end < 0 ? "empty before" : `${percent(end)} at`} the end`);
  if (floor) add(keys, "li", "reserve", `${cutOut ? "Cut-out and reserve" : "Reserve"}: ${percent(floor)}`);
}
