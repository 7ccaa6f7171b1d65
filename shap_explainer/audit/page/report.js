"use strict";
const PAGE = 25;
const byId = (id) => document.getElementById(id);
const words = JSON.parse(byId("words").textContent);

const missions = JSON.parse(byId("rows").textContent).map((row) => {
  const [id, seconds, sequence, detail, predicted, base, needed, available, safe] = row;
  const [robot, outcome, status, verdict, compared, model, run, advice] = row.slice(9, 17).map((n) => words[n]);
  const time = new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");
  const state = verdict === "unknown" ? status : `${status}, ${verdict}`;
  const text = [id, robot, time, state, outcome].join(" ").toLowerCase();
  const figures = { predicted, base, needed, available, safe, parts: row[17], battery: row[18] };
  return { id, time, sequence, detail: words[detail], robot, outcome, state, compared, model, run, advice, text, ...figures };
});
let matches = missions;
let first = 0;

function minutes(value, signed) {
  if (value === null) return "none";
  return (signed && value > 0 ? "+" : "") + value.toFixed(Math.abs(value) < 1 ? 2 : 1);
}

// Everything from a bag goes in through textContent, so it stays text.
function add(parent, tag, attributes = {}, text = "") {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(space, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

function drawWaterfall(parent, mission) {
  const bars = [];
  const last = () => bars[bars.length - 1].to;
  const level = (label, value) => {
    const at = value ?? last();
    bars.push({ label, from: at, to: at, text: value === null ? "unknown" : minutes(value), kind: "level" });
  };
  const step = (label, effect) => {
    if (effect === null) return level(label, null);
    bars.push({ label, from: last(), to: last() + effect, text: minutes(effect, true), kind: effect < 0 ? "loss" : "gain" });
  };
  level(`base (${mission.compared})`, mission.base);
  for (const [name, unit, value, effect] of mission.parts) step(`${words[name]} = ${value} ${words[unit]}`, effect);
  level("predicted minutes", mission.predicted);
  if (mission.battery.length && mission.predicted > 0) {
    for (const [name, , share, effect] of mission.battery) {
      step(words[name] + (share === null ? "" : ` = ${Number((100 * share).toPrecision(3))}%`), effect);
    }
    level("available minutes", mission.available);
  }

  const ends = bars.map((bar) => bar.to);
  const low = Math.min(...ends);
  const x = (value) => 300 + (520 * (value - low)) / (Math.max(...ends) - low || 1);
  const svg = add(parent, "svg", { viewBox: `0 0 900 ${bars.length * 26 + 8}`, role: "img", "aria-label": "Waterfall" });
  bars.forEach((bar, index) => {
    const y = index * 26 + 6;
    const left = x(Math.min(bar.from, bar.to));
    const width = Math.max(3, Math.abs(x(bar.to) - x(bar.from)));
    if (index) add(svg, "line", { class: "link", x1: x(bar.from), x2: x(bar.from), y1: y - 8, y2: y });
    add(svg, "rect", { class: bar.kind, x: left, y, width, height: 18 });
    add(svg, "text", { x: 285, y: y + 14, "text-anchor": "end" }, bar.label);
    add(svg, "text", { x: left + width + 6, y: y + 14 }, bar.text);
  });
}

function addMission(mission, isOpen) {
  const details = add(byId("missions"), "details", isOpen ? { open: "" } : {});
  const line = add(details, "summary", { class: mission.outcome === "verified" ? "line" : "line problem" });
  for (const text of [mission.id || "(no id)", mission.robot, mission.time]) add(line, "span", {}, text);
  add(line, "span", { class: "number" }, minutes(mission.predicted));
  for (const text of [mission.state, mission.outcome]) add(line, "span", {}, text);
  if (mission.detail) add(details, "p", {}, mission.detail);
  if (mission.predicted !== null && mission.base !== null) drawWaterfall(details, mission);
  if (mission.advice) add(details, "p", {}, `Advice: ${mission.advice}.`);
  const safe = mission.safe === null ? "" : `, with ${minutes(mission.safe)} safe`;
  const need = mission.needed ? `Needed ${minutes(mission.needed)} min${safe}. ` : "";
  add(details, "p", { class: "aside" }, `${need}Model ${mission.model}, run ${mission.run}, sequence ${mission.sequence}.`);
}

function show() {
  const page = matches.slice(first, first + PAGE);
  const [from, to, all] = [first + 1, first + page.length, matches.length].map((n) => n.toLocaleString("en"));
  byId("shown").textContent = page.length ? `${from} to ${to} of ${all}. Open a mission for its waterfall.` : "No mission matches.";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= matches.length;
  byId("missions").replaceChildren();
  page.forEach((mission, index) => addMission(mission, index === 0));
}

byId("search").addEventListener("input", (event) => {
  const query = event.target.value.trim().toLowerCase();
  const terms = query.split(/\s+/);
  const found = missions.filter((mission) => terms.every((term) => mission.text.includes(term)));
  const isExact = (mission) => mission.id.toLowerCase() === query;
  matches = found.filter(isExact).concat(found.filter((mission) => !isExact(mission)));
  first = 0;
  show();
});
byId("previous").addEventListener("click", () => { first -= PAGE; show(); });
byId("next").addEventListener("click", () => { first += PAGE; show(); });
// Paper cannot be clicked, so it gets every problem and each waterfall on the current page.
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((item) => { item.open = true; }));
show();
