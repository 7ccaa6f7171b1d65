// Paper cannot be clicked, so it gets every problem, the whole list, and the missions that are open.
const ROWS_IN_A_TABLE = 1000; // browsers lay out many tables far sooner than one long one
let chosenPrint = null; // "list" or "report", once a button has said which
let unfolded = [];

// Every browser repeats a table's head on each page, so the title stands there.
function addTitledTable(className, columns, title) {
  const table = add(byId("printed"), "table", className);
  const group = add(table, "colgroup");
  for (let column = 0; column < columns; column++) add(group, "col");
  add(add(add(table, "thead"), "tr"), "th", "title", title).colSpan = columns;
  add(table, "tbody");
  return table;
}

function printList(title) {
  for (let start = 0; start < Math.max(matches.length, 1); start += ROWS_IN_A_TABLE) {
    const table = addTitledTable("listed", HEADINGS.length, title);
    const head = add(table.tHead, "tr");
    for (const heading of HEADINGS) add(head, "th", heading.className, heading.textContent);
    for (const mission of matches.slice(start, start + ROWS_IN_A_TABLE)) {
      addCells(add(table.tBodies[0], "tr", rowClassOf(mission)), "td", mission, figuresOf(mission));
    }
  }
}

function printOpened(title) {
  const open = matches.filter((mission) => opened.has(keyOf(mission)));
  if (!open.length) return;
  const [body] = addTitledTable("opened", 1, title).tBodies;
  for (const mission of open) addMission(add(add(body, "tr"), "td"), mission, true);
}

addEventListener("beforeprint", () => {
  const selection = `${countInWords()} ${inWords(filter())}`;
  document.body.dataset.print = chosenPrint ?? (stated(filter()).length ? "list" : "report");
  for (const each of document.querySelectorAll(".filter-in-words")) each.textContent = selection;
  byId("printed-lead").replaceChildren(...["#finding strong", "main > .terms"].map((part) => document.querySelector(part).cloneNode(true)));
  unfolded = [...document.querySelectorAll("details.more:not([open])")];
  for (const details of unfolded) details.open = true;
  byId("printed").replaceChildren();
  printList(`${document.title}. ${selection}`);
  printOpened(`${document.title}. ${selection}`);
});
addEventListener("afterprint", () => {
  for (const details of unfolded) details.open = false;
  for (const id of ["printed", "printed-lead"]) byId(id).replaceChildren();
  chosenPrint = null;
});
for (const what of ["list", "report"]) {
  byId(`print-${what}`).addEventListener("click", () => {
    chosenPrint = what;
    print();
  });
}
