// An answer's waterfall, with the need as a line across it.
"use strict";
const STATUS_REJECTED = 2;
const VERDICTS = ["UNKNOWN", "ENOUGH", "MARGINAL", "SHORT"];

function figuresOf(answer) {
  const steps = (list, words = []) => list.map((each, index) => ({ ...each, value: each.value ?? NaN, minutes: each.minutes ?? NaN, word: words[index] || undefined }));
  return {
    base: answer.base_minutes,
    predicted: answer.predicted_minutes,
    available: answer.available_minutes,
    features: steps(answer.contributions, answer.words),
    battery: steps(answer.battery),
  };
}

function drawAnswer(parent, answer) {
  if (answer.status === STATUS_REJECTED) return add(parent, "p", "", `The robot could not explain it: ${answer.reason}.`);
  const { needed_minutes: needed, safe_minutes: safe, legs } = answer;
  const bars = barsOf(figuresOf(answer), answer.compared, legs.length > 0);
  const level = (label, value, kind) => bars.push({ label, from: value, to: value, text: minutes(value), kind });
  if (safe !== null) level("safe minutes", safe, "level");
  if (needed) level("needed minutes", needed, "need");
  drawBars(parent, bars);
  const chart = parent.lastElementChild;
  chart.classList.toggle("marked", Boolean(needed));
  if (needed) chart.style.setProperty("--need", chart.querySelector(".need").style.marginLeft);
  const notes = [
    needed && "The dotted line is the need, which the safe minutes must reach.",
    legs.length > 1 && "A value that differs between the legs is shown as its mean.",
    answer.drain > 1 && `Health allows for using ${percent(answer.drain - 1)} more than planned.`,
  ];
  add(parent, "p", "aside", notes.filter(Boolean).join(" "));
  if (answer.reason) add(parent, "p", "warning", sentence(answer.reason));
}
