// The robots that could take the form's job, best first, and the chosen one's waterfall.
"use strict";
const REFRESH_MS = 4000;
const OLDEST_MS = 8000;
const SLIDER_LAG_MS = 600; // so long a ranking may lag behind the form, which spares a slider from flickering
let ranking = null; // {robots} or {error}, with `askedAt`, and `outdatedAt` once the job has changed
let lastAsked = { askedAt: -Infinity, plans: "" };

const plansOfFleet = () => JSON.stringify([...fleet.rows.values()].map((row) => [row.id, row.is_silent, row.state, row.verdict, row.revision]));
const isRankingCurrent = () => fleet.contact === "live" && Date.now() < Math.min(ranking.askedAt + OLDEST_MS, ranking.outdatedAt + SLIDER_LAG_MS);

const loadRanking = oneAtATime(async () => {
  if (!model.features.length || byId("job-view").hidden) return;
  const asked = (lastAsked = { askedAt: Date.now(), outdatedAt: Infinity, plans: plansOfFleet() });
  const job = readJob();
  ranking = Object.assign(asked, job.error ? job : await ask("rank", job.body));
  drawRanking();
});

const loadModel = oneAtATime(async () => {
  const loaded = await ask("features");
  if (!loaded.error && JSON.stringify(loaded) !== JSON.stringify(model)) {
    model = loaded;
    drawForm();
    keepInAddress();
  }
  drawRanking();
  loadRanking();
});

function onJobChanged() {
  for (const each of [ranking, lastAsked]) if (each) each.outdatedAt = Math.min(each.outdatedAt, Date.now());
  setTimeout(drawRanking, SLIDER_LAG_MS + 1);
  keepInAddress();
  loadRanking();
}

// A candidate keeps its answer only while that can be trusted.
function candidatesOf(robots) {
  const candidates = robots.map((robot) => {
    const row = fleet.rows.get(robot.id);
    const without = (word, note) => ({ id: robot.id, name: robot.name, word, note });
    if (!isRankingCurrent()) return without(fleet.contact === "live" ? "ASKING" : "NO CONTACT", "no current answer");
    if (!isHeard(row)) return without("SILENT", "it has fallen silent");
    if (!robot.answer) return without("NO ANSWER", robot.error);
    if (row.state === "on a mission" && !robot.is_busy) return without("ASKING", "it has just set off");
    return { ...robot, word: VERDICTS[robot.answer.verdict], note: robot.is_busy ? "after its running mission" : `${row.state}, with ${percent(robot.answer.charge)}` };
  });
  return candidates.sort((a, b) => !a.answer - !b.answer);
}

function createCandidate({ id }) {
  const item = fromTemplate("candidate");
  item.firstElementChild.addEventListener("click", () => {
    draft.set("robot", id);
    keepInAddress();
    drawRanking();
  });
  return item;
}

function updateCandidate(item, { name, note, word, spare_charge: spare, isChosen }) {
  const part = (className) => item.querySelector(`.${className}`);
  part("candidate").setAttribute("aria-pressed", isChosen);
  setText(part("name"), name);
  setText(part("state"), note);
  setBadge(part("badge"), word, VERDICT_KINDS[word] ?? "unknown");
  setText(part("spare"), !Number.isFinite(spare) ? "" : spare < -1 ? "lacks over 100%" : spare < 0 ? `lacks ${share(-spare)}` : share(spare));
}

const rankingList = new KeyedList(byId("ranking"), createCandidate, updateCandidate).holdUnderPointer();

function conclusionOf(candidates) {
  if (fleet.contact === "lost") return ["No robot can be asked.", "unknown"];
  if (!ranking || !isRankingCurrent()) return ["Asking the robots…", "unknown"];
  if (ranking.error) return [`Not asked: ${ranking.error}.`, "look"];
  const best = candidates.find(({ word }) => word === "ENOUGH");
  if (!best && candidates.some(({ word }) => word === "ASKING")) return ["Asking the robots…", "unknown"];
  if (!best) return ["No robot can safely take this job.", "act"];
  return [`${best.name} can take it${best.is_busy ? " after its running mission" : ""}, with ${share(best.spare_charge)} to spare.`, "go"];
}

function drawChosen(parent, { answer, note }) {
  if (!answer) return add(parent, "p", "aside", sentence(note));
  drawAnswer(parent, answer);
  add(parent, "p", "advice", sentence(answer.advice.map(({ text }) => text).join(", or ")));
}

function drawRanking() {
  const hasModel = model.features.length > 0;
  byId("job-columns").hidden = !hasModel;
  setText(byId("job-note"), hasModel ? "These are what-ifs. Nothing is recorded, and no robot is changed." : "The form appears when a robot has sent its model.");
  const candidates = candidatesOf(ranking?.robots ?? []);
  const chosen = candidates.find(({ id }) => id === draft.get("robot")) ?? candidates[0];
  setBadge(byId("best"), ...conclusionOf(candidates));
  rankingList.show(candidates.map((each) => ({ ...each, isChosen: each === chosen })));
  byId("ranking-card").hidden = byId("chosen").hidden = !chosen;
  if (!chosen) return;
  setText(byId("chosen-name"), `${chosen.name} on this job`);
  redrawIfChanged(byId("chosen-answer"), [chosen.answer, chosen.note], (parent) => drawChosen(parent, chosen));
}

const jobView = {
  open(parameters) {
    [draft, ranking, lastAsked] = [parameters, null, Object.assign(lastAsked, { askedAt: -Infinity })];
    drawForm();
    keepInAddress();
  },
  update() {
    const age = Date.now() - lastAsked.askedAt;
    if (fleet.contact === "live" && age > (lastAsked.plans === plansOfFleet() ? REFRESH_MS : 1000)) loadModel();
    drawRanking();
  },
};
