// The list of missions on screen, a page at a time.
const PAGE = 25;
const form = byId("filters");
const filter = () => Object.fromEntries(new FormData(form));
const countInWords = () => `${counted(matches.length)} of ${counted(missions.length)} missions.`;
let matches = missions;
let first = 0;
let opened = new Set(); // the keys of the open missions, on any page
let typedIn = null; // the field of the last step in the history, if that step was typing

function remember({ isNewStep = false, section = "missions", field = null } = {}) {
  writeAddress({ section, filter: filter(), first, opened }, isNewStep);
  typedIn = field;
}

// A button that is no longer of use may keep the focus, so it is not `disabled`.
function show() {
  const page = matches.slice(first, first + PAGE);
  byId("count").textContent = countInWords();
  byId("shown").textContent = page.length ? `${counted(first + 1)} to ${counted(first + page.length)} of ${counted(matches.length)}` : "No mission matches.";
  byId("previous").ariaDisabled = first === 0;
  byId("next").ariaDisabled = first + PAGE >= matches.length;
  byId("list").replaceChildren();
  for (const mission of page) {
    const key = keyOf(mission);
    const details = addMission(byId("list"), mission, opened.has(key));
    details.addEventListener("toggle", () => {
      if (!details.isConnected || details.open === opened.has(key)) return;
      opened[details.open ? "add" : "delete"](key);
      remember();
    });
  }
}

// A field is left empty if it has no such value, as for a robot that is not in this report.
function setFilter(values) {
  for (const field of form.elements) {
    field.value = values[field.name] ?? "";
    if (!field.value) field.value = "";
  }
}

function applyFilter() {
  [matches, first] = [filtered(filter()), 0];
  const isSought = matches.length === 1 || filter().search.trim();
  opened = new Set(isSought ? matches.slice(0, 1).map(keyOf) : []);
}

function showRobot(robot) {
  setFilter({ robot });
  applyFilter();
  remember({ isNewStep: true });
  show();
}

function focusOn(element, block) {
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block });
}

// Among its robot's missions, so that those on either side are in view.
function goTo(run, sequence) {
  const same = missions.filter((each) => each.sequence === sequence && each.batch.run === run);
  const mission = same.find(hasProblem) ?? same[0];
  if (!mission) return false;
  setFilter({ robot: mission.robot });
  applyFilter();
  const index = matches.indexOf(mission);
  [first, opened] = [Math.max(0, index - 2), new Set([keyOf(mission)])];
  remember({ isNewStep: true });
  show();
  focusOn(byId("list").children[index - first].firstChild, "center");
  return true;
}

function turn(button, step) {
  byId(button).addEventListener("click", () => {
    if (byId(button).ariaDisabled === "true") return;
    first = Math.max(0, first + step);
    remember({ isNewStep: true });
    show();
    byId("list").querySelector("summary").focus({ preventScroll: true });
    byId("on-screen").scrollIntoView();
  });
}

// The browser itself scrolls back to where the reader was, but knows no place for a new address.
function followAddress() {
  const view = readAddress();
  const isNew = history.state === null;
  setFilter(view.filter);
  applyFilter();
  if (view.hasView) [first, opened] = [view.first < matches.length ? view.first : 0, view.opened];
  remember({ section: view.section });
  show();
  if (!isNew || !view.hasView) return;
  const open = view.section === "missions" && byId("list").querySelector("[open] > summary");
  if (open) focusOn(open, "center");
  else byId(view.section)?.scrollIntoView();
}

addEventListener("popstate", () => {
  const { section, hasView } = readAddress();
  if (history.state === null && section && !hasView) remember({ section }); // a link to a section keeps the list
  else followAddress();
});
document.addEventListener("click", (event) => {
  const { run, sequence, robot } = event.target.closest("a")?.dataset ?? {};
  if (robot !== undefined) {
    event.preventDefault();
    showRobot(robot);
    focusOn(byId("missions"), "start");
  }
  if (run !== undefined && goTo(run, Number(sequence))) event.preventDefault();
});
form.addEventListener("input", ({ target }) => {
  applyFilter();
  remember({ isNewStep: target !== typedIn, field: target.tagName === "INPUT" ? target : null });
  show();
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("clear").addEventListener("click", () => showRobot(""));
turn("previous", -PAGE);
turn("next", PAGE);

const unlisted = byId("unlisted").dataset.audited - missions.length;
byId("unlisted").hidden = !unlisted;
byId("unlisted").textContent = `${counted(unlisted)} more missions were audited but do not fit in this list; --export has them all.`;
followAddress();
