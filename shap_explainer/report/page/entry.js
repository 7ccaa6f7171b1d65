// One mission: its line in the list, and what opening it shows.
const HEADINGS = [...byId("headings").children];
const inMinutes = (value) => (Number.isFinite(value) ? `${minutes(value)} min` : "unknown");
const rowClassOf = (mission) => (hasProblem(mission) || mission.outcome === "stranded" || (hasMissed(mission) && mission.verdict === "ENOUGH") ? "problem" : "");

// A cell for each of the headings.
function addCells(parent, tag, mission, { predicted, safe, needed }) {
  const texts = [
    mission.id || "(no id)", mission.robot, timeOf(mission),
    inMinutes(predicted), inMinutes(safe), needed === 0 ? "none" : inMinutes(needed),
    mission.verdict + (mission.status === "ok" ? "" : `, ${mission.status}`),
    mission.outcome === "not known" ? "" : mission.outcome,
    mission.result + (mission.seal === "sealed" ? "" : `, ${mission.seal}`),
  ];
  return texts.map((text, index) => add(parent, tag, HEADINGS[index].className, text));
}

function reasonOf(mission, { needed }) {
  const hadNoNeed = mission.verdict === "UNKNOWN" && mission.status !== "rejected" && needed === 0;
  const noNeed = hadNoNeed && "the request gave no minutes, distance or legs to judge";
  return [textOf(mission, "reasons"), noNeed].filter(Boolean).join("; ");
}

function addRemark(parent, label, text) {
  if (!text) return;
  const remark = add(parent, "p");
  add(remark, "strong", "", `${label}: `);
  add(remark, "bdi", "", text);
}

// A sum, from what the battery delivered to what was spare or short.
function drawOutcome(parent, mission, { needed, whenFull, lasted }) {
  const isStranded = mission.outcome === "stranded";
  add(parent, "h3", "", `Outcome: ${mission.outcome}${hasMissed(mission) && mission.verdict === "ENOUGH" ? ", though told ENOUGH" : ""}`);
  const sum = add(parent, "dl");
  const line = (label, text, className) => {
    add(sum, "dt", className, label);
    add(sum, "dd", `number ${className ?? ""}`, text);
  };
  if (!isStranded) line("A full battery delivered", inMinutes(whenFull));
  if (!Number.isFinite(lasted)) return;
  if (!isStranded && whenFull > 0) line("× its usable charge", share(lasted / whenFull));
  line(isStranded ? "Of its plan, it had driven" : "= its charge gave", inMinutes(lasted));
  if (!needed) return;
  line("Needed", inMinutes(needed));
  if (isStranded && lasted >= needed) return;
  const gap = Math.abs(minutes(lasted) - minutes(needed)); // of the digits above, so that it adds up
  line(hasMissed(mission) ? "Short by" : "To spare", gap || lasted === needed ? inMinutes(gap) : "under 0.1 min", "total");
}

function addMission(parent, mission, isOpen) {
  const figures = figuresOf(mission);
  const details = add(parent, "details");
  details.open = isOpen;
  const cells = addCells(add(details, "summary", `line ${rowClassOf(mission)}`), "span", mission, figures);
  cells.forEach((cell, index) => (cell.dataset.label = HEADINGS[index].textContent));
  addRemark(details, "Problem", textOf(mission, "problems"));
  addRemark(details, "Reason", reasonOf(mission, figures));
  if (mission.outcome !== "not known") drawOutcome(add(details, "div", "outcome"), mission, figures);
  const route = routeOf(mission);
  if (route) {
    // A route may have thousands of legs, so they are drawn only once it is opened.
    const place = add(details, "div", "of-route");
    const draw = () => drawRoute(place, route, mission.batch, figures);
    if (isOpen) draw();
    else details.addEventListener("toggle", draw, { once: true });
  }
  if (Number.isFinite(figures.predicted + figures.base)) drawWaterfall(details, figures, mission.batch.compared, Boolean(route));
  const advice = textOf(mission, "advice");
  addRemark(details, "Advice", advice && `${advice}.`);
  if (courseOf(mission)) drawCourse(add(details, "div", "course"), courseOf(mission));
  add(details, "p", "aside", `Model ${mission.batch.model}, run ${mission.batch.run}, sequence ${mission.sequence}, ${mission.seal}.`);
  return details;
}
