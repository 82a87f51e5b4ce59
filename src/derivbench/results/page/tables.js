// Sorting tables, and saving them as CSV.

// A spreadsheet runs text that starts with one of these signs, such as the pattern -ly. Some
// also start a new cell at a semicolon or a tab. An apostrophe makes it text again.
function csvCell(value) {
  if (typeof value === "number") return String(value);
  const safe = value.replace(/(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])|^(?=[\t\r])/g, (start) => `${start}'`);
  return `"${safe.replaceAll('"', '""')}"`;
}

function saveCsv(name, rows) {
  const lines = rows.map((row) => `${row.map(csvCell).join(",")}\r\n`);
  const link = document.createElement("a");
  // Without the byte order mark, Excel garbles every umlaut.
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  link.download = `${name}.csv`;
  link.click();
}

// The parts of a cell that become columns of their own.
const PARTS = { ".mark": "mark", small: "detail" };

function ownText(cell) {
  const copy = cell.cloneNode(true);
  for (const part of copy.querySelectorAll(Object.keys(PARTS).join())) part.remove();
  return copy.textContent.trim();
}

// A number where the column holds numbers, without its separators and marks; else the text.
function valueOf(cell) {
  const text = ownText(cell);
  if (!cell.classList.contains("n")) return text;
  const number = text.replaceAll(",", "").match(/^([+-]?\d+(?:\.\d+)?)%?$/);
  return number ? Number(number[1]) : text.replace(/^–$/, "");
}

function exported(table) {
  const rows = [...table.tBodies[0].rows];
  const columns = [];
  for (const heading of table.tHead.rows[0].cells) {
    const name = heading.textContent.trim();
    const cells = rows.map((row) => row.cells[heading.cellIndex]);
    columns.push([name, ...cells.map(valueOf)]);
    for (const [selector, suffix] of Object.entries(PARTS)) {
      const parts = cells.map((cell) => cell.querySelector(selector)?.textContent ?? "");
      if (parts.some(Boolean)) columns.push([`${name} (${suffix})`, ...parts]);
    }
  }
  return columns[0].map((_, at) => columns.map((column) => column[at]));
}

// `order` is a column's number and a direction, such as 3d. Empty cells come last either way.
function sorted(rows, order) {
  const column = parseInt(order);
  if (!rows[0]?.cells[column]) return rows;
  const sign = order.endsWith("d") ? -1 : 1;
  const keyed = rows.map((row) => [valueOf(row.cells[column]), row]);
  keyed.sort(([a], [b]) => {
    if (a === "" || b === "") return (a === "") - (b === "");
    if (typeof a === "number" && typeof b === "number") return sign * (a - b);
    return sign * String(a).localeCompare(String(b), undefined, { numeric: true });
  });
  return keyed.map(([, row]) => row);
}

for (const holder of document.querySelectorAll(".table")) {
  const table = holder.querySelector("table");
  const rows = [...table.tBodies[0].rows];
  const headings = [...table.tHead.rows[0].cells];
  const key = `sort.${table.id}`;
  let shown = "";
  address.listeners.push(() => {
    const order = address.get(key);
    if (order === shown) return;
    shown = order;
    table.tBodies[0].replaceChildren(...sorted(rows, order));
    for (const heading of headings) heading.removeAttribute("aria-sort");
    const direction = order.endsWith("d") ? "descending" : "ascending";
    headings[parseInt(order)]?.setAttribute("aria-sort", direction);
  });
  for (const heading of headings) {
    heading.addEventListener("click", () => {
      const ascending = `${heading.cellIndex}a`;
      const order = shown === ascending ? `${heading.cellIndex}d` : ascending;
      address.set({ [key]: order }, holder.closest("section").id);
    });
  }
  holder.querySelector(".export").addEventListener("click", () => saveCsv(table.id, exported(table)));
}
