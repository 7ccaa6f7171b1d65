// The fleet at a glance: a row for each robot, with those that need attention first.
"use strict";
const [FINE, LOOK, ACT] = [0, 1, 2];
const byName = new Intl.Collator("en", { numeric: true }).compare;
const rowsByAttention = () => [...fleet.rows.values()].sort((a, b) => b.attention - a.attention || byName(a.name, b.name) || byName(a.id, b.id));

function badgeOf(row) {
  if (fleet.contact !== "live") return ["NO CONTACT", "unknown"];
  if (row.is_silent) return ["SILENT", "act"];
  if (row.state === "stranded") return ["STRANDED", "act"];
  return row.verdict ? [row.verdict] : [row.attention ? "CHECK" : "no mission", ["none", "look", "act"][row.attention]];
}

const MEANINGS = {
  ENOUGH: "its charge covers the mission",
  MARGINAL: "its charge covers the mission, but not the margin",
  SHORT: "its charge does not cover the mission",
};

// A summary is written for a terminal. The row has the verdict and the advice in places of their own.
function gistOf({ state, verdict, summary, advice }) {
  if (!verdict) return state === "idle" && summary ? `last mission: ${summary}` : summary;
  if (!MEANINGS[verdict]) return "";
  const isNew = (clause) => !clause.startsWith(verdict) && !/ min (vs|available)/.test(clause) && !advice.some((text) => clause.includes(text));
  return summary.split("; ").filter(isNew).join("; ") || MEANINGS[verdict];
}

function reasonsOf(row) {
  if (fleet.contact !== "live") return "These are its last known figures.";
  return [gistOf(row), ...row.reasons].filter(Boolean).map(sentence).join(" ");
}

function setFigure(figure, value, under) {
  setText(figure.querySelector("b"), percent(value));
  figure.querySelector("i").style.width = `${100 * Math.min(Math.max(value, 0), 1)}%`;
  setText(figure.querySelector(".under"), under);
}

function updateRow(element, row) {
  const part = (name) => element.querySelector(`.${name}`);
  element.dataset.attention = fleet.contact === "live" ? row.attention : FINE;
  element.classList.toggle("old", !isHeard(row));
  setText(part("name"), row.name);
  setText(part("state"), fleet.contact === "live" ? [row.state, row.mission_id].filter(Boolean).join(" · ") : "");
  setBadge(part("badge"), ...badgeOf(row));
  setText(part("reasons"), reasonsOf(row));
  setText(part("advice"), isHeard(row) ? sentence(row.advice.join(", or ")) : "");
  setFigure(part("charge"), row.charge, `Health ${percent(row.health)}`);
  const left = row.remaining_m ? metres(row.remaining_m) : row.remaining_minutes ? `${Math.ceil(row.remaining_minutes)} min` : "";
  setFigure(part("covered"), row.covered, left && `${left} to go`);
  part("covered").classList.toggle("absent", row.covered === null);
}

function createFleetRow({ id }) {
  const item = document.createElement("li");
  item.appendChild(fromTemplate("row")).querySelector("a").href = `#robot?${new URLSearchParams({ id })}`;
  return item;
}

const fleetList = new KeyedList(byId("rows"), createFleetRow, (item, row) => updateRow(item.firstElementChild, row)).holdUnderPointer();

// It names the robots, since a list that is pointed at does not bring them to its top.
function headlineOf(rows) {
  if (fleet.contact !== "live") return fleet.contact === "lost" ? "The fleet's state is unknown" : "Connecting…";
  if (!rows.length) return "Looking for robots…";
  const worst = rows.filter((row) => row.attention === rows[0].attention);
  if (rows[0].attention === FINE) return "No robot needs help";
  const who = worst.length > 2 ? `${worst.length} robots` : worst.map((row) => row.name).join(" and ");
  return `${who} ${worst.length > 1 ? "need" : "needs"} ${rows[0].attention === ACT ? "help now" : "a look"}`;
}

function tallyOf(rows) {
  const count = (attention) => rows.filter((row) => row.attention === attention).length;
  const parts = [[count(ACT), "to help now"], [count(LOOK), "to look at"], [count(FINE), "fine"]];
  return parts.filter(([number]) => number).map((part) => part.join(" ")).join(" · ");
}

const fleetView = {
  open() {},
  update() {
    const rows = rowsByAttention();
    setText(byId("headline"), headlineOf(rows));
    setText(byId("tally"), fleet.contact === "live" ? tallyOf(rows) : "");
    byId("no-robots").hidden = rows.length > 0 || fleet.contact !== "live";
    fleetList.show(rows);
  },
};
