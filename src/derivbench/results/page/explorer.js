// The list of pairs. Words only ever become text nodes, never markup.
const PAGE = 10;
const byId = (id) => document.getElementById(id);
const packed = JSON.parse(byId("data").textContent);
const form = byId("controls");
const thousands = (number) => number.toLocaleString("en");
let experiments = [];
let found = [];

// Going through capitals also makes ß and ss one. The dot is what İ leaves behind.
const caseless = (word) => word.toLowerCase().toUpperCase().normalize("NFC").replaceAll("İ", "I");

// explorer.py describes the format.
async function unpack(text, at) {
  const gzipped = Uint8Array.from(atob(text), (sign) => sign.charCodeAt(0));
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  const buffer = await new Response(stream).arrayBuffer();
  const lineEnd = new Uint8Array(buffer).indexOf(10);
  const experiment = JSON.parse(new TextDecoder().decode(buffer.slice(0, lineEnd)));
  const numbers = new Uint32Array(buffer.slice(lineEnd + 1));
  const count = experiment.pairs.length * experiment.configurations.length;
  experiment.ranks = numbers.subarray(0, count);
  experiment.neighbors = numbers.subarray(count, count * (1 + experiment.depth));
  experiment.exemplars = numbers.subarray(count * (1 + experiment.depth));
  experiment.label = packed.labels[at];
  experiment.key = `${experiment.dataset}/${experiment.space}`;
  experiment.names = experiment.configurations.map(([method, scaling]) =>
    scaling === "none" ? method : `${method} ${scaling}`,
  );
  experiment.entries = [...experiment.pairs, ...experiment.dropped].map(
    ([pattern, base, derived, dropped], row) => {
      const words = [base, derived, ...derived.split("/")].map(caseless);
      return { experiment, row, pattern, base, derived, dropped, words };
    },
  );
  return experiment;
}

function placeOf({ experiment, row, dropped }, name) {
  const column = experiment.names.indexOf(name);
  return dropped || column < 0 ? undefined : row * experiment.names.length + column;
}

const rankOf = (entry, name) => entry.experiment.ranks[placeOf(entry, name)];
const isHit = (rank) => rank <= packed.lastHit;

function listOf(entry, name, kind) {
  const { [kind]: numbers, depth, words } = entry.experiment;
  const place = placeOf(entry, name);
  if (place === undefined) return [];
  const listed = numbers.subarray(place * depth, (place + 1) * depth);
  return [...listed].filter(Boolean).map((number) => words[number]);
}

function element(tag, children, className = "") {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function rankNode(rank) {
  return element("span", [thousands(rank)], isHit(rank) ? "hit" : "miss");
}

function pairCell(entry) {
  const about = element("small", [`${entry.pattern} · ${entry.experiment.label}`]);
  const pair = [element("bdi", [entry.base]), " → ", element("bdi", [entry.derived])];
  return element("td", [element("b", pair), about]);
}

function ranksCell(entry) {
  const items = entry.experiment.names.map((name) =>
    element("li", [`${name} `, rankNode(rankOf(entry, name))]),
  );
  return element("td", [element("ul", items, "ranks")]);
}

function predictionNode(entry, name) {
  if (rankOf(entry, name) === undefined) return "";
  const rank = rankOf(entry, name);
  const proposed = listOf(entry, name, "neighbors");
  // A tie can list the answer before its rank. A space that folds case spells it otherwise.
  const answerAt = proposed.includes(entry.derived) ? proposed.indexOf(entry.derived) : rank - 1;
  const words = proposed.flatMap((word, at) => [
    at ? ", " : "",
    element(at === answerAt ? "mark" : "bdi", [word]),
  ]);
  const exemplars = listOf(entry, name, "exemplars").join(", ");
  const heading = element("b", [`${name}, rank `, rankNode(rank), ": "]);
  return element("p", [heading, ...words, exemplars && element("small", [`Exemplars: ${exemplars}`])]);
}

function rowOf(entry, { a, b }) {
  if (entry.dropped) {
    const reason = element("td", [`Not tested: ${entry.dropped}.`]);
    reason.colSpan = 2;
    return element("tr", [pairCell(entry), reason]);
  }
  const predictions = [...new Set([a, b])].map((name) => predictionNode(entry, name));
  return element("tr", [pairCell(entry), ranksCell(entry), element("td", predictions)]);
}

function matches(entry, view) {
  if (view.pattern && entry.pattern !== view.pattern) return false;
  if (view.show === "dropped") return Boolean(entry.dropped);
  // A dropped pair has no ranks, but someone who looks up its word should learn why.
  if (entry.dropped) return Boolean(view.word) && !view.show;
  if (!view.show) return true;
  const a = isHit(rankOf(entry, view.a));
  const b = isHit(rankOf(entry, view.b));
  return { hits: a, misses: !a, first: a && !b, second: b && !a, neither: !a && !b }[view.show];
}

// Whole words come before parts of words.
function search(chosen, view) {
  const wanted = caseless(view.word.trim());
  const entries = chosen.flatMap(({ entries }) => entries.filter((entry) => matches(entry, view)));
  if (view.order) {
    const sign = view.order === "worst" ? -1 : 1;
    const rank = (entry) => rankOf(entry, view.a) ?? 0;
    entries.sort((one, other) => sign * (rank(one) - rank(other)));
  }
  const whole = (entry) => entry.words.includes(wanted);
  const part = (entry) => !whole(entry) && entry.words.some((word) => word.includes(wanted));
  return [...entries.filter(whole), ...entries.filter(part)];
}

function offerPatterns(chosen) {
  const patterns = new Set(chosen.flatMap(({ entries }) => entries.map((entry) => entry.pattern)));
  const select = form.elements.pattern;
  const offered = [...select.options].slice(1).map((option) => option.value);
  if (JSON.stringify(offered) === JSON.stringify([...patterns])) return;
  select.replaceChildren(select.options[0], ...[...patterns].map((name) => new Option(name, name)));
}

// Put the address's settings into the form, and return what the form made of them.
function fillForm() {
  const view = {};
  for (const field of form.elements) {
    const value = address.get(field.name);
    const known = !field.options || [...field.options].some((option) => option.value === value);
    const wanted = known ? value : (field.dataset.usual ?? "");
    if (field.value !== wanted) field.value = wanted;
    view[field.name] = wanted;
  }
  return view;
}

function draw() {
  if (!experiments.length) return;
  const { dataset } = fillForm();
  const chosen = experiments.filter(({ key }) => !dataset || key === dataset);
  offerPatterns(chosen);
  const view = fillForm();
  const limit = Math.max(parseInt(address.get("rows")) || 0, PAGE);
  found = search(chosen, view);
  byId("pairs").tBodies[0].replaceChildren(...found.slice(0, limit).map((entry) => rowOf(entry, view)));
  byId("more").hidden = found.length <= limit;
  byId("count").textContent = summary(chosen, limit);
}

function summary(chosen, limit) {
  const held = chosen.reduce((sum, { pairs }) => sum + pairs.length, 0);
  const total = chosen.reduce((sum, { total }) => sum + total, 0);
  let text = found.length === 1 ? "1 pair matches." : `${thousands(found.length)} pairs match.`;
  if (found.length > limit) text += ` The first ${thousands(limit)} are shown; the CSV has all.`;
  if (held < total) {
    text += ` This page holds a sample of ${thousands(held)} of the ${thousands(total)} pairs;`;
    text += " predictions.parquet has them all.";
  }
  return text;
}

function exportPairs() {
  const names = [...new Set(experiments.flatMap((experiment) => experiment.names))];
  const { a, b } = fillForm();
  const shown = [...new Set([a, b])];
  const header = ["dataset", "space", "pattern", "base", "derived", "dropped"];
  header.push(...names.map((name) => `rank: ${name}`), ...shown.map((name) => `predicted: ${name}`));
  const rows = found.map((entry) => [
    entry.experiment.dataset,
    entry.experiment.space,
    entry.pattern,
    entry.base,
    entry.derived,
    entry.dropped ?? "",
    ...names.map((name) => rankOf(entry, name) ?? ""),
    ...shown.map((name) => listOf(entry, name, "neighbors").join(" | ")),
  ]);
  saveCsv("pairs", [header, ...rows]);
}

form.addEventListener("input", ({ target }) => {
  const changes = { [target.name]: target.value, rows: "" };
  if (target.name === "dataset") changes.pattern = "";
  address.set(changes, "explorer");
});
form.addEventListener("submit", (event) => event.preventDefault());
byId("more").addEventListener("click", () => {
  const shown = byId("pairs").tBodies[0].rows.length;
  address.set({ rows: shown + 5 * PAGE }, "explorer");
  // The keyboard goes on from the first new pair, and not from below the last.
  const first = byId("pairs").tBodies[0].rows[shown];
  first.tabIndex = -1;
  first.focus();
});
byId("export-pairs").addEventListener("click", exportPairs);
address.listeners.push(draw);
Promise.all(packed.texts.map(unpack)).then((unpacked) => {
  experiments = unpacked;
  draw();
});
