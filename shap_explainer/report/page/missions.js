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

function missionsOf(batch) {
  const [places, codes, count] = [unpack(batch.places, Float64Array), unpack(batch.codes, Uint8Array), batch.ids.length];
  return batch.ids.map((id, row) => ({
    batch, row, id,
    robot: batch.robot,
    time: places[row],
    sequence: places[count + row],
    status: words.status[codes[row]],
    verdict: words.verdict[codes[count + row]],
    result: words.result[codes[2 * count + row]],
    seal: words.seal[codes[3 * count + row]],
  }));
}

const missions = [...document.querySelectorAll("script.batch")]
  .flatMap((script) => missionsOf(JSON.parse(script.textContent)))
  .sort((a, b) => a.time - b.time);

// These are unpacked only for the missions that are shown.
function figuresOf({ batch, row }) {
  batch.unpacked ??= unpack(batch.figures, Float32Array);
  let column = 0;
  const next = () => batch.unpacked[column++ * batch.ids.length + row];
  const steps = (labels) => {
    const values = labels.map(next);
    return labels.map(([name, unit, words], index) => ({ name, unit, word: words?.[values[index]], value: values[index], minutes: next() }));
  };
  const [predicted, base, needed, available, safe] = [next(), next(), next(), next(), next()];
  const battery = steps(words.battery.map((name) => [name, ""]));
  return { predicted, base, needed, available, safe, battery, features: steps(batch.features) };
}

const textOf = ({ batch, row }, field) => batch[field][0][batch[field][1][row]];
const timeOf = (mission) => new Date(mission.time).toISOString().slice(0, 19).replace("T", " ");
const counted = (number) => number.toLocaleString("en");
const labelsOf = (mission) => [mission.robot, mission.verdict, mission.status, mission.result, mission.seal];
const labels = new Set([...document.querySelectorAll("#filters option")].map((option) => option.value.toLowerCase()));

// A word that names a robot, a verdict or a day means just that, so robot1 never finds robot10.
function testFor(term) {
  const isId = (mission) => mission.id.toLowerCase() === term;
  if (labels.has(term)) return (mission) => isId(mission) || labelsOf(mission).some((label) => label.toLowerCase() === term);
  const day = /^\d{4}-\d\d-\d\d$/.test(term) ? Date.parse(term) : NaN;
  if (!Number.isNaN(day)) return (mission) => isId(mission) || (mission.time >= day && mission.time < day + DAY);
  return (mission) => mission.id.toLowerCase().includes(term);
}

function filtered(filter) {
  const tests = ["robot", "verdict", "status", "seal"].filter((name) => filter[name]).map((name) => (mission) => mission[name] === filter[name]);
  if (filter.result === "not verified") tests.push((mission) => mission.result !== "verified");
  else if (filter.result) tests.push((mission) => mission.result === filter.result);
  const [from, to] = [Date.parse(filter.from), Date.parse(filter.to) + DAY];
  if (filter.from) tests.push((mission) => mission.time >= from);
  if (filter.to) tests.push((mission) => mission.time < to);
  const query = filter.search.trim().toLowerCase();
  if (query) tests.push(...(labels.has(query) ? [query] : query.split(/\s+/)).map(testFor));
  const found = missions.filter((mission) => tests.every((test) => test(mission)));
  const isExact = (mission) => mission.id.toLowerCase() === query;
  return query ? found.filter(isExact).concat(found.filter((mission) => !isExact(mission))) : found;
}

function inWords(filter) {
  const stated = Object.entries(filter).filter(([, value]) => value.trim());
  const parts = stated.map(([name, value]) => (name === "search" ? `search "${value.trim()}"` : `${name} ${value}`));
  return parts.length ? `Filter: ${parts.join(", ")}.` : "No filter.";
}
