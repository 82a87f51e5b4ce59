"use strict";
// Words only ever become text nodes, never markup.
const PAGE = 15;
const field = (id) => document.getElementById(id);
const packed = JSON.parse(field("data").textContent);
const unpacked = [];
let data, shown;

async function unpack(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return JSON.parse(await new Response(stream).text());
}

function element(tag, children, className = "") {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function offer(select, labels, preferred) {
  const chosen = [select.selectedOptions[0]?.text, ...preferred].find((x) => labels.includes(x));
  select.replaceChildren(...labels.map((label, at) => new Option(label, at, false, label === chosen)));
}

async function load() {
  const at = field("dataset").selectedIndex;
  const loaded = await (unpacked[at] ??= unpack(packed[at]));
  if (at !== field("dataset").selectedIndex) return;
  data = loaded;
  data.patterns = [...new Set(data.pairs.map((pair) => pair[0]))];
  const names = data.configurations.map((c) => c.method + (c.scaling === "none" ? "" : ` ${c.scaling}`));
  offer(field("pattern"), ["(all)", ...data.patterns], []);
  offer(field("first"), names, ["bestadd5 ls15"]);
  offer(field("second"), names, ["ranker ls15", "avgadd ls15", names.at(-1)]);
  draw(PAGE);
}

function outcome(configuration, at) {
  const rank = configuration.ranks[at];
  const answers = data.pairs[at][2].split("/");
  const neighbors = configuration.neighbors[at].flatMap((number, place) => {
    const word = data.words[number];
    return [place ? ", " : "", answers.includes(word) ? element("mark", [word]) : word];
  });
  const exemplars = configuration.exemplars[at].map((number) => data.words[number]);
  return element("td", [
    element("b", [`rank ${rank.toLocaleString("en")}`], rank <= 5 ? "hit" : "miss"),
    element("small", neighbors),
    exemplars.length ? element("small", [element("i", ["Exemplars: "]), exemplars.join(", ")]) : "",
  ]);
}

function draw(limit) {
  if (!data) return;
  shown = limit;
  const [a, b] = ["first", "second"].map((id) => data.configurations[field(id).value]);
  const wanted = field("search").value.normalize("NFC").trim().toLowerCase();
  const pattern = data.patterns[field("pattern").value - 1];
  const exact = [];
  const partial = [];
  data.pairs.forEach(([own, ...words], at) => {
    const [x, y] = [a.ranks[at] <= 5, b.ranks[at] <= 5];
    const kinds = { all: true, misses: !x, first: x && !y, second: y && !x, neither: !x && !y };
    if (!kinds[field("show").value] || (pattern !== undefined && own !== pattern)) return;
    const lower = words.map((word) => word.toLowerCase());
    if (lower.includes(wanted)) exact.push(at);
    else if (lower.some((word) => word.includes(wanted))) partial.push(at);
  });
  const found = exact.concat(partial);
  const rows = found.slice(0, limit).map((at) => {
    const [own, base, derived] = data.pairs[at];
    const pair = element("td", [`${base} → ${derived}`, element("small", [own])]);
    return element("tr", [pair, outcome(a, at), outcome(b, at)]);
  });
  field("pairs").tBodies[0].replaceChildren(...rows);
  field("first-name").textContent = `A: ${field("first").selectedOptions[0].text}`;
  field("second-name").textContent = `B: ${field("second").selectedOptions[0].text}`;
  const [matches, held, total] = [found.length, data.pairs.length, data.total].map((n) => n.toLocaleString("en"));
  const sample = held === total ? "" : ` This page holds a sample of the ${total} in predictions.parquet.`;
  field("count").textContent = `${matches} of ${held} pairs match.${sample}`;
  field("more").hidden = found.length <= limit;
}

field("controls").addEventListener("input", (event) => (event.target.id === "dataset" ? load() : draw(PAGE)));
field("controls").addEventListener("submit", (event) => event.preventDefault());
field("more").addEventListener("click", () => draw(shown + 4 * PAGE));
load();
