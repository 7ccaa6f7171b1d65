// A mission's debrief, from the charge that was planned to the charge that was used.
const share = (value) => (Number.isFinite(value) ? `${fixed(100 * value, 1)}%` : Number.isNaN(value) ? "unknown" : value > 0 ? "over 100%" : "none");
const points = (value) => (value === null ? "unknown" : `${value > 0 ? "+" : ""}${fixed(100 * value, 1).replace(/^-(0\.0)$/, "$1")}`);

// A number that is not finite comes as null.
function drawDebrief(parent, { ending, covered, planned, used, shares }) {
  add(parent, "h3", "", "Where the charge went, in per cent of the battery");
  const level = (label, value) => ({ label, from: 0, to: value ?? 0, text: share(value ?? NaN), kind: value === null ? "" : "level" });
  const bars = [level("planned", planned)];
  for (const [label, value] of shares) {
    const from = bars[bars.length - 1].to;
    bars.push({ label, from, to: from + (value ?? 0), text: points(value), kind: value === null ? "" : value > 0 ? "loss" : "gain" });
  }
  bars.push(level("used", used));
  drawBars(add(parent, "div", "debrief"), bars);
  const end = `${Math.round(100 * covered)}% of the way`;
  const lead = add(parent, "p");
  if (ending === "stranded") add(lead, "strong", "", `Stranded at ${end}.`);
  else lead.textContent = `Ended at ${end}: ${ending}.`;
}
