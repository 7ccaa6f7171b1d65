// One mission's waterfall, from the base to the available minutes.

// toFixed makes 12.3 of 12.25, where Python and so the export have 12.2. Only an odd multiple of
// 2 ** -(decimals + 1) is such a tie, and of those 1, 5, 9 and so on have the even digit below them.
function fixed(value, decimals) {
  const isRoundedDown = (Math.abs(value) * 2 ** (decimals + 1)) % 4 === 1;
  return (isRoundedDown ? value * (1 - 1e-15) : value).toFixed(decimals);
}

function minutes(value, signed) {
  if (!Number.isFinite(value)) return "none";
  return (signed && value > 0 ? "+" : "") + fixed(value, Math.abs(value) < 1 ? 2 : 1);
}

// Everything from a bag goes in through textContent, so it stays text.
function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  if (className) element.className = className;
  element.textContent = text;
  return element;
}

const valued = ({ name, unit, word, value }, digits) => `${name} = ${word ?? Number(value.toPrecision(digits))} ${unit}`.trim();

function barsOf(figures, compared, isRoute) {
  const bars = [];
  const last = () => bars[bars.length - 1].to;
  const level = (label, value) => {
    const at = Number.isFinite(value) ? value : last();
    bars.push({ label, from: at, to: at, text: Number.isFinite(value) ? minutes(value) : "unknown", kind: "level" });
  };
  const step = (label, effect) => {
    if (!Number.isFinite(effect)) return level(label, NaN);
    bars.push({ label, from: last(), to: last() + effect, text: minutes(effect, true), kind: effect < 0 ? "loss" : "gain" });
  };
  level(`base (${compared})`, figures.base);
  const features = figures.features.filter((each) => !Number.isNaN(each.value));
  for (const feature of features.sort((a, b) => Math.abs(b.minutes) - Math.abs(a.minutes))) {
    step(valued(feature, isRoute ? 3 : 7), feature.minutes); // a route's values are means
  }
  level("predicted minutes", figures.predicted);
  // As in the text, a step is shown if it takes minutes or its value is unknown. Format 1 has no steps.
  const hasBattery = !Number.isNaN(figures.battery[0].value) && figures.predicted > 0;
  const isShown = ({ name, value, minutes }) => Math.abs(minutes) > 0 || (name === "charge" && Number.isNaN(value));
  const steps = hasBattery ? figures.battery.filter(isShown) : [];
  for (const { name, value, minutes } of steps) {
    step(name.replace("_", "-") + (Number.isNaN(value) ? "" : ` = ${Number((100 * value).toPrecision(3))}%`), minutes);
  }
  if (steps.length) level("available minutes", figures.available);
  return bars;
}

function drawWaterfall(parent, figures, compared, isRoute) {
  drawBars(parent, barsOf(figures, compared, isRoute));
}

function drawBars(parent, bars) {
  const ends = bars.flatMap((bar) => [bar.from, bar.to]);
  const low = Math.min(...ends);
  const percent = (length) => `${(100 * length) / (Math.max(...ends) - low || 1)}%`;
  const chart = add(parent, "div", "waterfall");
  for (const bar of bars) {
    add(chart, "span", "", bar.label);
    add(chart, "span", "number", bar.text);
    const { style } = add(add(chart, "div"), "div", bar.kind);
    style.marginLeft = percent(Math.min(bar.from, bar.to) - low);
    style.width = percent(Math.abs(bar.to - bar.from));
  }
}
