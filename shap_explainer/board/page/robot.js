// One robot: its row, its waterfall, its charge along the route and its last debriefs.
"use strict";
const shown = { id: "", detail: null, askedFor: null };
const robotRow = byId("robot-row").appendChild(fromTemplate("row"));

function createDebrief({ mission_id, summary, seconds, planned_use, actual_use, names, shares, ending, covered, isNewest }) {
  const details = document.createElement("details");
  details.open = isNewest;
  const title = add(details, "summary");
  add(title, "time", "aside", new Date(1000 * seconds).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" }));
  add(title, "b", "", mission_id);
  add(title, "bdi", "", summary);
  drawDebrief(details, { ending, covered, planned: planned_use, used: actual_use, shares: names.map((name, index) => [name, shares[index]]) });
  return details;
}

const debriefList = new KeyedList(byId("debriefs"), createDebrief, () => {});

const loadDetail = oneAtATime(async () => {
  const { id } = shown;
  const detail = await ask(`robot?${new URLSearchParams({ id })}`);
  if (id !== shown.id) return;
  shown.detail = detail.error ? null : detail;
  if (detail.error) shown.askedFor = null; // so that the next update asks again
  drawRobot();
});

function drawLatestAnswer(parent, answer, isCurrent) {
  if (!isCurrent) return add(parent, "p", "aside", "Its last answer is not shown, as it may no longer hold.");
  if (!answer) return add(parent, "p", "aside", "It has not been asked about a mission yet.");
  const mission = answer.mission_id ? `mission ${answer.mission_id}` : "its mission";
  add(parent, "p", "aside", answer.is_rest ? `The rest of ${mission}, at its last warning or change of verdict.` : `The plan of ${mission}, when it was asked.`);
  drawAnswer(parent, answer);
}

function drawRobot() {
  const row = fleet.rows.get(shown.id);
  setText(byId("robot-name"), row?.name ?? shown.id);
  setText(byId("robot-note"), row ? row.id : fleet.contact === "live" ? "The board knows no such robot. It will show here if it appears." : "");
  robotRow.hidden = !row;
  byId("robot-detail").hidden = !row || !shown.detail;
  if (row) updateRow(robotRow, row);
  if (!row || !shown.detail) return;
  const { answer, trail, reserve, cut_out: cutOut, debriefs } = shown.detail;
  redrawIfChanged(byId("robot-answer"), [answer, isHeard(row)], (parent) => drawLatestAnswer(parent, answer, isHeard(row)));
  redrawIfChanged(byId("trail"), [trail, reserve, cutOut], (parent) => (trail ? drawTrail(parent, trail, reserve, cutOut) : add(parent, "p", "aside", "It follows no mission.")));
  byId("no-debriefs").hidden = debriefs.length > 0;
  debriefList.show(debriefs.map((each, index) => ({ ...each, id: `${shown.id} ${each.seconds} ${each.mission_id}`, isNewest: index === 0 })));
}

const robotView = {
  open(parameters) {
    Object.assign(shown, { id: parameters.get("id") ?? "", detail: null, askedFor: null });
  },
  update() {
    const row = fleet.rows.get(shown.id);
    if (row && row !== shown.askedFor && fleet.contact === "live") {
      shown.askedFor = row;
      loadDetail();
    }
    drawRobot();
  },
};
