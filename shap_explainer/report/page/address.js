// The address holds the list's view after the section, as in #missions?robot=r1&start=26&open=RUN.27

// A forged copy has its original's run and sequence, but not its result.
const keyOf = (mission) => `${mission.batch.run}.${mission.sequence}${hasProblem(mission) ? `.${mission.result}` : ""}`;

function readAddress() {
  const [section, ...rest] = location.hash.slice(1).split("?");
  const query = new URLSearchParams(rest.join("?"));
  const first = Math.max(0, Number.parseInt(query.get("start")) - 1) || 0;
  return { section, hasView: rest.length > 0, filter: Object.fromEntries(query), first, opened: new Set(query.getAll("open")) };
}

// The entry gets a state, which tells it from one that a link or the reader has just made.
function writeAddress({ section, filter, first, opened }, isNewStep) {
  const query = new URLSearchParams(stated(filter));
  if (first) query.append("start", first + 1);
  for (const key of opened) query.append("open", key);
  const address = new URL(location);
  address.hash = section + (`${query}` && `?${query}`);
  history[isNewStep ? "pushState" : "replaceState"]({}, "", address);
}
