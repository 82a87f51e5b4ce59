// The address holds the whole view, as in #explorer&word=lachen&sort.patterns=3d.
// So a link restores it, and Back and Forward need no memory of their own.
const address = {
  listeners: [],

  parse(hash) {
    const [section, ...settings] = hash.replace(/^#/, "").split("&");
    return { section, settings: new URLSearchParams(settings.join("&")) };
  },

  get(key) {
    return this.parse(location.hash).settings.get(key) ?? "";
  },

  // The present address with these settings changed. An empty value removes its key.
  with(changes, newSection) {
    const { section, settings } = this.parse(location.hash);
    for (const [key, value] of Object.entries(changes)) {
      if (value) settings.set(key, value);
      else settings.delete(key);
    }
    const query = settings.toString();
    return `#${newSection ?? section}${query && "&"}${query}`;
  },

  set(changes, section) {
    history.replaceState({ visited: true }, "", this.with(changes, section));
    this.show();
  },

  show() {
    for (const listener of this.listeners) listener();
  },

  // On a return to a view, the browser itself scrolls to where the reader was.
  arrive() {
    this.show();
    if (!history.state?.visited) this.scroll();
    history.replaceState({ visited: true }, "");
  },

  scroll() {
    const section = document.getElementById(this.parse(location.hash).section);
    if (!section) return;
    section.tabIndex = -1;
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  },
};

const FILTERS = ["word", "dataset", "pattern", "show", "a", "b", "order", "rows"];

// A link within the page keeps the view, except that new filters replace all the old ones.
document.addEventListener("click", (event) => {
  const link = event.target.closest('a[href^="#"]');
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const { section, settings } = address.parse(link.getAttribute("href"));
  const cleared = settings.toString() ? FILTERS.map((key) => [key, ""]) : [];
  history.pushState(null, "", address.with(Object.fromEntries([...cleared, ...settings]), section));
  address.arrive();
});
addEventListener("hashchange", () => address.arrive());
addEventListener("pageshow", () => address.arrive());

const folds = [...document.querySelectorAll("details")];
address.listeners.push(() => {
  const open = address.get("open").split(" ");
  for (const fold of folds) fold.open = open.includes(fold.id);
});
for (const fold of folds) {
  fold.querySelector("summary").addEventListener("click", (event) => {
    event.preventDefault();
    fold.open = !fold.open;
    const open = folds.filter((other) => other.open).map((other) => other.id);
    address.set({ open: open.join(" ") }, fold.closest("section").id);
  });
}
addEventListener("beforeprint", () => folds.forEach((fold) => (fold.open = true)));
addEventListener("afterprint", () => address.show());
