// The missions, unpacked from the page's batches, and the filters on them.
const byId = (id) => document.getElementById(id);
const words = JSON.parse(byId("words").textContent);
const DAY = 86400000;

function unpack(text, Kind) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return new Kind(bytes.buffer);
}

// A constant column has one number.
const cellOf = (column, row) => column[column.length > 1 ? row : 0];

// Gives a row's numbers, one for each call. The columns are unpacked only once a row is shown.
function reader(columns, row) {
  columns.unpacked ??= columns.map((column) => unpack(column, Float64Array));
  let index = 0;
  return () => cellOf(columns.unpacked[index++], row);
}

function missionsOf(batch) {
  const [times, sequences] = batch.places.map((column) => unpack(column, Float64Array));
  const [statuses, verdicts, results, seals, outcomes] = batch.codes.map((column) => unpack(column, Uint8Array));
  return batch.ids.map((id, row) => ({
    batch, row, id,
    robot: batch.robot,
    time: cellOf(times, row),
    sequence: cellOf(sequences, row),
    status: words.status[cellOf(statuses, row)],
    verdict: words.verdict[cellOf(verdicts, row)],
    result: words.result[cellOf(results, row)],
    seal: words.seal[cellOf(seals, row)],
    outcome: words.outcome[cellOf(outcomes, row)],
  }));
}

const missions = [...document.querySelectorAll("script.batch")]
  .flatMap((script) => missionsOf(JSON.parse(script.textContent)))
  .sort((a, b) => a.time - b.time);

function figuresOf({ batch, row }) {
  const next = reader(batch.figures, row);
  const steps = (labels) => {
    const values = labels.map(next);
    return labels.map(([name, unit, words], index) => ({ name, unit, word: words?.[values[index]], value: values[index], minutes: next() }));
  };
  const [predicted, base, needed, available, safe] = [next(), next(), next(), next(), next()];
  const battery = steps(words.battery.map((name) => [name, ""]));
  const [whenFull, lasted] = batch.delivered.map(reader(batch.delivered, row));
  return { predicted, base, needed, available, safe, battery, whenFull, lasted, features: steps(batch.features) };
}

const textOf = ({ batch, row }, field) => batch[field][0][batch[field][1][row] ?? 0];
const timeOf = (mission) => new Date(mission.time).toISOString().slice(0, 19).replace("T", " ");
const counted = (number) => number.toLocaleString("en");
const hasMissed = (mission) => mission.outcome === "need missed" || mission.outcome === "stranded";
const hasProblem = (mission) => mission.result !== "verified";

// The choices that stand for several words.
const GROUPS = new Map([["result not verified", hasProblem], ["outcome need missed", hasMissed]]);

function filtered(filter) {
  const chosen = ["robot", "verdict", "outcome", "result", "status", "seal"].filter((name) => filter[name]);
  const tests = chosen.map((name) => GROUPS.get(`${name} ${filter[name]}`) ?? ((mission) => mission[name] === filter[name]));
  const [from, to] = [Date.parse(filter.from), Date.parse(filter.to) + DAY];
  if (filter.from) tests.push((mission) => mission.time >= from);
  if (filter.to) tests.push((mission) => mission.time < to);
  const query = filter.search.trim().toLowerCase();
  if (query) tests.push(...query.split(/\s+/).map((part) => (mission) => mission.id.toLowerCase().includes(part)));
  const found = missions.filter((mission) => tests.every((test) => test(mission)));
  const isExact = (mission) => mission.id.toLowerCase() === query;
  return query ? found.filter(isExact).concat(found.filter((mission) => !isExact(mission))) : found;
}

const stated = (filter) => Object.entries(filter).filter(([, value]) => value.trim());

function inWords(filter) {
  const parts = stated(filter).map(([name, value]) => (name === "search" ? `search "${value.trim()}"` : `${name} ${value}`));
  return parts.length ? `Filter: ${parts.join(", ")}.` : "No filter.";
}
