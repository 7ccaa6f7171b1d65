// The list of missions: a page at a time on screen, and whole on paper.
const PAGE = 25;
const ROWS_IN_A_TABLE = 1000; // browsers lay out many tables far sooner than one long one
const form = byId("filters");
const filter = () => Object.fromEntries(new FormData(form));
let matches = missions;
let first = 0;

const verdictOf = (mission) => mission.verdict + (mission.status === "ok" ? "" : `, ${mission.status}`);
const resultOf = (mission) => mission.result + (mission.seal === "sealed" ? "" : `, ${mission.seal}`);

function addMission(parent, mission, isOpen) {
  const figures = figuresOf(mission);
  const details = add(parent, "details");
  details.open = isOpen;
  const line = add(details, "summary", mission.result === "verified" ? "line" : "line problem");
  for (const text of [mission.id || "(no id)", mission.robot, timeOf(mission)]) add(line, "span", "", text);
  add(line, "span", "number", Number.isFinite(figures.predicted) ? `${minutes(figures.predicted)} min` : "none");
  for (const text of [verdictOf(mission), resultOf(mission)]) add(line, "span", "", text);
  const [detail, advice] = [textOf(mission, "details"), textOf(mission, "advice")];
  if (detail) add(details, "p", "", detail);
  const route = routeOf(mission);
  if (route) {
    // A route may have thousands of legs, so they are drawn only once it is opened.
    const place = add(details, "div", "of-route");
    const draw = () => drawRoute(place, route, mission.batch, figures);
    if (isOpen) draw();
    else details.addEventListener("toggle", draw, { once: true });
  }
  if (Number.isFinite(figures.predicted + figures.base)) drawWaterfall(details, figures, mission.batch.compared, Boolean(route));
  if (advice) add(details, "p", "", `Advice: ${advice}.`);
  if (courseOf(mission)) drawCourse(add(details, "div", "course"), courseOf(mission));
  const safe = Number.isNaN(figures.safe) ? "" : `, with ${minutes(figures.safe)} safe`;
  const need = figures.needed ? `Needed ${minutes(figures.needed)} min${safe}. ` : "";
  add(details, "p", "aside", `${need}Model ${mission.batch.model}, run ${mission.batch.run}, sequence ${mission.sequence}, ${mission.seal}.`);
  return line;
}

// Gives each mission's line. A button that is no longer of use keeps the focus, so it is not `disabled`.
function show(opened) {
  const page = matches.slice(first, first + PAGE);
  const count = `${counted(matches.length)} of ${counted(missions.length)} missions.`;
  byId("count").textContent = count;
  for (const each of document.querySelectorAll(".filter-in-words")) each.textContent = `${count} ${inWords(filter())}`;
  byId("shown").textContent = page.length ? `${counted(first + 1)} to ${counted(first + page.length)} of ${counted(matches.length)}` : "No mission matches.";
  byId("previous").ariaDisabled = first === 0;
  byId("next").ariaDisabled = first + PAGE >= matches.length;
  byId("list").replaceChildren();
  return page.map((mission) => addMission(byId("list"), mission, mission === opened));
}

function applyFilter() {
  [matches, first] = [filtered(filter()), 0];
  show(matches.length === 1 || form.elements.search.value ? matches[0] : null);
}

function showRobot(robot) {
  form.reset();
  form.elements.robot.value = robot;
  applyFilter();
}

// Among its robot's missions, so that those on either side are in view.
function goTo(run, sequence) {
  const same = missions.filter((each) => each.sequence === sequence && each.batch.run === run);
  const mission = same.find((each) => each.result !== "verified") ?? same[0];
  if (!mission) return false;
  history.pushState(null, "", "#missions"); // so that Back returns to the problem
  showRobot(mission.robot);
  const index = matches.indexOf(mission);
  first = Math.max(0, index - 2);
  const line = show(mission)[index - first];
  line.focus({ preventScroll: true });
  line.scrollIntoView({ block: "center" });
  return true;
}

function turn(button, step) {
  byId(button).addEventListener("click", () => {
    if (byId(button).ariaDisabled === "true") return;
    first = Math.max(0, first + step);
    show(null);
  });
}

function addPrintedTable(some) {
  const table = add(byId("printed"), "table");
  const head = add(add(table, "thead"), "tr");
  const headings = ["Mission", "Robot", "Time (UTC)", "Predicted", "Available", "Needed", "Verdict", "Result"];
  headings.forEach((text, index) => add(head, "th", index > 2 && index < 6 ? "number" : "", text));
  const body = add(table, "tbody");
  for (const mission of some) {
    const { predicted, available, needed } = figuresOf(mission);
    const row = add(body, "tr", mission.result === "verified" ? "" : "problem");
    for (const text of [mission.id || "(no id)", mission.robot, timeOf(mission)]) add(row, "td", "", text);
    for (const value of [predicted, available, needed || NaN]) add(row, "td", "number", Number.isFinite(value) ? minutes(value) : "");
    for (const text of [verdictOf(mission), resultOf(mission)]) add(row, "td", "", text);
  }
}

// Paper cannot be clicked, so it gets every problem, the whole list, and the waterfalls that are open.
let unfolded = [];
addEventListener("beforeprint", () => {
  unfolded = [...document.querySelectorAll("details.more:not([open]), details.wear:not([open])")];
  for (const details of unfolded) details.open = true;
  byId("printed").replaceChildren();
  for (let start = 0; start < matches.length; start += ROWS_IN_A_TABLE) addPrintedTable(matches.slice(start, start + ROWS_IN_A_TABLE));
  for (const details of byId("list").querySelectorAll("details[open]")) byId("printed").append(details.cloneNode(true));
});
addEventListener("afterprint", () => {
  for (const details of unfolded) details.open = false;
  byId("printed").replaceChildren();
});

document.addEventListener("click", (event) => {
  const { run, sequence, robot } = event.target.dataset ?? {};
  if (robot !== undefined) showRobot(robot);
  if (run !== undefined && goTo(run, Number(sequence))) event.preventDefault();
});
form.addEventListener("input", applyFilter);
form.addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => showRobot(""));
byId("print").addEventListener("click", () => print());
turn("previous", -PAGE);
turn("next", PAGE);
addEventListener("pageshow", applyFilter); // a browser may restore the filters after a reload

const unlisted = byId("unlisted").dataset.audited - missions.length;
byId("unlisted").hidden = !unlisted;
byId("unlisted").textContent = `${counted(unlisted)} more missions were audited but do not fit in this list; --export has them all.`;
show(null);
