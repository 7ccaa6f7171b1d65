// The form for a job. Its values are kept as they were typed, in `draft`, which the address holds.
"use strict";
const MOST_LEGS = 50;
const LEG_NEEDS = [["distance_m", "Distance", "m"], ["required_minutes", "Driving", "min"], ["wait_minutes", "Wait", "min"]];
const form = byId("job-form");
let draft = new URLSearchParams();
let model = { features: [], speed: "" };

const legCount = () => Math.min(Math.max(parseInt(draft.get("legs")) || 1, 1), MOST_LEGS);
const legPrefixes = () => Array.from({ length: legCount() }, (_, index) => `leg${index + 1}.`);

// A field of type "number" would read 1,5 as 15 in some browsers, so the fields hold text.
function numberIn(text) {
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) throw new RangeError(`${text} can be read in two ways, so write it without a comma`);
  const number = Number(text.replace(",", ".").replace("−", "-"));
  if (!Number.isFinite(number)) throw new RangeError(`“${text}” is not a number`);
  return number;
}

function addField(parent, key, { name, unit = "", words = [], min = 0 }, placeholder = "") {
  const label = add(parent, "label");
  add(add(label, "span", "", name), "span", "aside", unit && ` ${unit}`);
  const field = add(label, words.length ? "select" : "input");
  const value = draft.get(key) ?? "";
  if (words.length) for (const word of new Set(["", ...words, value])) field.add(new Option(word || placeholder, word));
  else Object.assign(field, { placeholder, inputMode: min < 0 ? "text" : "decimal" }); // a phone's digits have no minus
  return Object.assign(field, { name: key, value });
}

function addFeature(parent, feature) {
  const { name, min, max, usual, words } = feature;
  const key = `f.${name}`;
  const step = 10 ** Math.floor(Math.log10((max - min) / 50 || 1));
  const rounded = (value) => Number((Math.round(value / step) * step).toPrecision(12));
  if (!draft.has(key)) draft.set(key, words.length ? (words[usual] ?? (words.includes(usual) ? usual : words[0])) : Math.min(Math.max(rounded(usual), min), max));
  const box = add(parent, "div", "feature");
  const field = addField(box, key, feature, "by sensor");
  if (words.length) return;
  const slider = Object.assign(add(box, "input"), { type: "range", min, max, step, value: field.value });
  slider.setAttribute("aria-label", `${name}, from ${min} to ${max} ${feature.unit}`.trim());
  slider.dataset.field = key;
  slider.addEventListener("input", () => (field.value = slider.value));
  field.addEventListener("input", () => (slider.value = field.value.replace(",", ".")));
}

function addLeg(parent, prefix, index) {
  const box = add(parent, "fieldset");
  add(box, "legend", "", `Leg ${index + 1}`);
  if (legCount() > 1) {
    const button = Object.assign(add(box, "button", "remove", "Remove"), { type: "button", onclick: () => removeLeg(index + 1) });
    button.setAttribute("aria-label", `Remove leg ${index + 1}`);
  }
  const needs = add(box, "div", "fields");
  for (const [key, name, unit] of LEG_NEEDS) addField(needs, prefix + key, { name, unit });
  const own = add(box, "details");
  add(own, "summary", "", "Its own name and values");
  const fields = add(own, "div", "fields");
  addField(fields, `${prefix}name`, { name: "Name" }).inputMode = "text";
  // A descent is a slope below the model's range.
  for (const feature of model.features) addField(fields, `${prefix}f.${feature.name}`, { ...feature, min: feature.name === model.slope ? -1 : feature.min }, "as the job");
  own.open = [...fields.querySelectorAll("[name]")].some((field) => field.value);
}

function startLeg(number) {
  draft.set("legs", number);
  draft.set(...(model.speed ? [`leg${number}.distance_m`, 1000] : [`leg${number}.required_minutes`, 15]));
}

function drawForm() {
  const focused = form.contains(document.activeElement) && document.activeElement;
  byId("features").replaceChildren();
  byId("legs").replaceChildren();
  if (!model.features.length) return;
  if (!draft.has("legs")) startLeg(1);
  for (const feature of model.features) addFeature(byId("features"), feature);
  legPrefixes().forEach((prefix, index) => addLeg(byId("legs"), prefix, index));
  byId("add-leg").disabled = legCount() === MOST_LEGS;
  if (focused) [...form.elements].find((each) => each.type === focused.type && keyOf(each) && keyOf(each) === keyOf(focused))?.focus();
}

const keyOf = (field) => field.dataset.field ?? field.name;

function removeLeg(removed) {
  const renumbered = [...draft].flatMap(([key, value]) => {
    const number = Number(key.match(/^leg(\d+)\./)?.[1]);
    return number === removed ? [] : [[number > removed ? key.replace(/\d+/, number - 1) : key, value]];
  });
  draft = new URLSearchParams(renumbered);
  draft.set("legs", legCount() - 1);
  drawForm();
  byId("add-leg").focus();
  onJobChanged();
}

// The request's body, or what is wrong with the first field that cannot be read.
function readJob() {
  let error = "";
  const read = (prefix, where, entries) =>
    Object.fromEntries(entries.flatMap(([key, name, isWord, label = name]) => {
      const field = form.elements.namedItem(prefix + key);
      const text = field.value.trim();
      field.removeAttribute("aria-invalid");
      try {
        return text ? [[name, isWord ? text : numberIn(text)]] : [];
      } catch (problem) {
        field.setAttribute("aria-invalid", "true");
        error ||= `${where}${label}: ${problem.message}`;
        return [];
      }
    }));
  const features = model.features.map(({ name, words }) => [`f.${name}`, name, words.length > 0]);
  const ofLeg = [["name", "name", true], ...LEG_NEEDS.map(([key, label]) => [key, key, false, label.toLowerCase()]), ...features];
  const job = { mission: read("", "", features), legs: legPrefixes().map((prefix, index) => read(prefix, `leg ${index + 1}, `, ofLeg)) };
  return error ? { error } : { body: JSON.stringify(job) };
}

form.addEventListener("submit", (event) => event.preventDefault());
form.addEventListener("input", ({ target }) => {
  draft.set(keyOf(target), target.value);
  onJobChanged();
});
byId("add-leg").addEventListener("click", () => {
  startLeg(legCount() + 1);
  drawForm();
  byId("legs").lastElementChild.querySelector("input").focus();
  onJobChanged();
});
