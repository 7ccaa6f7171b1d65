// A route's legs, and where its battery runs out.
const LEG_FIGURES = ["metres", "minutes", "wait", "used", "after"];
const metres = (value) => `${counted(Number(fixed(value, 0)))} m`;

function routeOf({ batch, row }) {
  if (!batch.routes) return null;
  const next = reader(batch.routes, row);
  const [count, first, distance, atEnd, reach, lastLeg, lastMetre] = batch.routes.map(next);
  return count ? { count, first, distance, atEnd, reach, lastLeg, lastMetre } : null;
}

// None where the page had no room for them.
function legsOf({ legs, features }, route) {
  if (!legs) return [];
  return legs.names.slice(route.first, route.first + route.count).map((name, index) => {
    const next = reader(legs.figures, route.first + index);
    const figures = Object.fromEntries(LEG_FIGURES.map((figure) => [figure, next()]));
    const effects = Array.from({ length: legs.effects }, () => [features[next()], next(), next()])
      .filter(([, , effect]) => Math.abs(effect) >= 0.005)
      .map(([[name, unit, words], value, effect]) => `${valued({ name, unit, value, word: words[value] }, 3)} (${minutes(effect, true)})`);
    return { name, effects, ...figures };
  });
}

function drawRoute(parent, route, batch, figures) {
  const legs = legsOf(batch, route);
  const over = route.distance ? ` over ${metres(route.distance)}` : "";
  const reach = route.distance && Number.isFinite(route.reach) ? ` Safe reach: ${metres(route.reach)}.` : "";
  const lead = add(parent, "p", "route", `${counted(route.count)} ${route.count === 1 ? "leg" : "legs"}${over}. Charge at the end: ${share(route.atEnd)}.${reach} `);
  const runsOut = figures.battery[2].value ? "Reaches the reserve" : "Runs out";
  if (route.lastLeg >= 0) {
    const name = legs[route.lastLeg]?.name;
    add(lead, "strong", "", `${runsOut} on leg ${route.lastLeg + 1}${name ? ` (${name})` : ""}${route.lastMetre ? ` after ${metres(route.lastMetre)}` : ""}.`);
  }
  if (!legs.length) return add(parent, "p", "aside", "Its legs do not fit in this page; --export-legs has them.");
  const table = add(parent, "table", "legs stacked");
  const headings = ["Leg", "Distance", "Minutes", "Uses", "Charge after", "Largest effects (min)"];
  const head = add(add(table, "thead"), "tr");
  headings.forEach((text, index) => (add(head, "th", index % 5 ? "number" : "", text).scope = "col"));
  const hasIdleRate = figures.features.some(({ name, value }) => name === "waiting" && value > 0);
  const body = add(table, "tbody");
  legs.forEach((leg, index) => {
    const row = add(body, "tr", index === route.lastLeg ? "problem" : "");
    const title = add(row, "th", "wide", leg.name ? `${index + 1}. ` : `Leg ${index + 1}`);
    title.scope = "row";
    add(title, "bdi", "", leg.name);
    if (index === route.lastLeg) add(title, "div", "aside", `${runsOut} here`);
    const wait = leg.wait ? ` (waits ${minutes(leg.wait)})` : "";
    [leg.metres ? metres(leg.metres) : "", minutes(leg.minutes) + wait, share(leg.used), share(leg.after)].forEach((text, column) => {
      add(row, "td", "number", text).dataset.label = headings[column + 1];
    });
    add(row, "td", "wide", hasIdleRate && leg.minutes === leg.wait ? "standing still" : leg.effects.join(", "));
  });
}
