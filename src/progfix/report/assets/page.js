// The totals, and the table with its sorting and filters.

const ROWS_AT_ONCE = 100; // more are added on scrolling, so that thousands of bugs stay quick
const compareText = new Intl.Collator("en", { numeric: true }).compare;
const bugs = JSON.parse(byId("rows").textContent).sort((a, b) => compareText(a.id, b.id));
const repaired = bugs.filter((bug) => bug.patch);
const familiesOf = (bug) => [...new Set(bug.patch?.changes.map((change) => change.family))];

// `key` gives what to sort by, or nothing for an empty cell.
const COLUMNS = [
  { title: "Bug", key: (bug) => bug.id, kind: "name" },
  { title: "Outcome", key: (bug) => Object.keys(OUTCOMES).indexOf(outcomeOf(bug)), cell: badge },
  { title: "Confidence", key: (bug) => ({ high: 1, medium: 2, low: 3 })[bug.confidence], cell: (bug) => bug.confidence },
  { title: "Edit", key: (bug) => familiesOf(bug).join(", ") || null, kind: "name" },
  { title: "Rank", key: (bug) => bug.fault_rank, kind: "numeric", hint: "The place of the true fault in the ranking" },
  { title: "Time", key: (bug) => bug.seconds, cell: (bug) => seconds(bug.seconds), kind: "numeric" },
].filter((column) => column.title === "Bug" || bugs.some((bug) => column.key(bug) != null));

const view = { column: COLUMNS[0], direction: 1, matching: [], selected: null };
const body = byId("bugs").tBodies[0];

const hasOutcome = (bug, outcome) => !outcome || bug.status === outcome || outcomeOf(bug) === outcome;
const countOf = (outcome) => bugs.filter((bug) => hasOutcome(bug, outcome)).length;

function matches(bug, words) {
  bug.words ??= [bug.id, bug.error, ...(bug.patch?.changes.map((each) => each.description) ?? [])].join("\n").toLowerCase();
  const family = byId("family").value;
  return (
    hasOutcome(bug, byId("outcome").value) &&
    (!family || familiesOf(bug).includes(family)) &&
    words.every((word) => bug.words.includes(word))
  );
}

function compare(one, other) {
  const [a, b] = [view.column.key(one), view.column.key(other)];
  if (a == null || b == null) return (a == null) - (b == null);
  return view.direction * (typeof a === "string" ? compareText(a, b) : a - b);
}

function refresh() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  view.matching = bugs.filter((bug) => matches(bug, words)).sort(compare);
  byId("matches").textContent = `${number(view.matching.length)} of ${number(bugs.length)}`;
  byId("bugs").querySelectorAll("th").forEach((cell, index) => {
    cell.ariaSort = COLUMNS[index] !== view.column ? "none" : view.direction > 0 ? "ascending" : "descending";
  });
  body.replaceChildren();
  byId("scroller").scrollTop = 0;
  addRows(ROWS_AT_ONCE);
  select(view.matching.includes(view.selected) ? view.selected : view.matching[0]);
}

function addRows(count) {
  const cell = (bug, { key, cell = key, kind }) =>
    el("td", { class: kind, title: kind === "name" && key(bug) }, key(bug) != null && cell(bug));
  const row = (bug) =>
    el(
      "tr",
      { tabindex: -1, class: bug === view.selected && "selected", onclick: () => openBug(bug) },
      COLUMNS.map((column) => cell(bug, column)),
    );
  body.append(...view.matching.slice(body.rows.length, body.rows.length + count).map(row));
}

function select(bug) {
  view.selected = bug;
  body.querySelector(".selected")?.classList.remove("selected");
  body.rows[view.matching.indexOf(bug)]?.classList.add("selected");
  showDetail(bug);
}

// Select a bug, bring its row into view, and let the address name it.
function openBug(bug) {
  const index = view.matching.indexOf(bug);
  addRows(Math.max(index + 1 - body.rows.length, 0));
  select(bug);
  body.rows[index]?.focus();
  history.replaceState(null, "", `#${encodeURIComponent(bug.id)}`);
}

function openLinked() {
  const linked = bugs.find((bug) => `#${encodeURIComponent(bug.id)}` === location.hash);
  if (linked) openBug(linked);
}

function filterBy(outcome, family) {
  [byId("outcome").value, byId("family").value, byId("search").value] = [outcome, family, ""];
  refresh();
}

function totals() {
  const share = (count, whole, noun) => `${Math.round((100 * count) / whole)}% of ${noun}`;
  const tile = (outcome, count, title, note) =>
    el(
      outcome == null ? "div" : "button",
      { class: `card tile ${outcome ?? ""}`, onclick: () => outcome != null && filterBy(outcome, "") },
      el("span", { class: "title" }, title),
      el("strong", {}, number(count)),
      el("span", { class: "aside" }, note),
    );
  const graded = countOf("correct") + countOf("wrong");
  const status = (outcome) =>
    countOf(outcome) > 0 && tile(outcome, countOf(outcome), OUTCOMES[outcome], share(countOf(outcome), bugs.length, "bugs"));
  const grade = (outcome) =>
    countOf(outcome) > 0 && tile(outcome, countOf(outcome), OUTCOMES[outcome], share(countOf(outcome), graded, `${number(graded)} graded`));
  const located = bugs.filter((bug) => bug.fault_lines?.length && bug.failing);
  const within = (top) => located.filter((bug) => bug.fault_rank <= top).length;
  const copies = bugs.filter((bug) => bug.same_as).length;
  return [
    tile("", bugs.length, "Bugs", `${number(bugs.length - copies)} distinct`),
    status("repaired"),
    ["correct", "wrong"].map(grade),
    ["not_repaired", "already_passing", "error"].map(status),
    located.length > 0 && tile(null, within(1), "Fault ranked first", `of ${number(located.length)}; top three: ${number(within(3))}`),
  ];
}

function showOverview(expected) {
  const names = [...new Set(repaired.flatMap(familiesOf))].sort();
  const families = names.map((name) => [name, repaired.filter((bug) => familiesOf(bug).includes(name))]);
  families.sort((a, b) => b[1].length - a[1].length);
  const nothing = () => el("p", { class: "aside" }, "Nothing was repaired.");
  fill(byId("totals"), {}, [totals()]);
  fill(byId("by-time"), {}, [repaired.length ? timeChart(repaired) : nothing()]);
  fill(byId("by-family"), {}, [families.length ? familyChart(families, (name) => filterBy("", name)) : nothing()]);
  const option = (value, text) => el("option", { value }, text);
  const outcomes = Object.entries(OUTCOMES).filter(([outcome]) => countOf(outcome));
  fill(byId("outcome"), { onchange: refresh }, [option("", "Any outcome"), outcomes.map((each) => option(...each))]);
  fill(byId("family"), { onchange: refresh }, [option("", "Any edit"), names.map((name) => option(name, name))]);
  if (bugs.length < expected) byId("subtitle").textContent = `Unfinished: ${number(bugs.length)} of ${counted(expected, "bug")}`;
  byId("overview").hidden = false;
}

function showTable() {
  const sortBy = (column) => {
    view.direction = view.column === column ? -view.direction : 1;
    view.column = column;
    refresh();
  };
  const heading = (column) =>
    el("th", { class: column.kind, title: column.hint }, el("button", { onclick: () => sortBy(column) }, column.title));
  fill(byId("bugs").tHead.rows[0], {}, COLUMNS.map(heading));
  const onscroll = ({ target }) => target.scrollTop + 2 * target.clientHeight > target.scrollHeight && addRows(ROWS_AT_ONCE);
  const onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = step && view.matching[view.matching.indexOf(view.selected) + step];
    if (!next) return;
    event.preventDefault();
    openBug(next);
  };
  fill(byId("scroller"), { onscroll, onkeydown }, []);
  byId("search").addEventListener("input", refresh);
  window.addEventListener("hashchange", openLinked);
  byId("list").hidden = false;
  refresh();
  openLinked();
}

if (document.body.dataset.bugs) {
  showOverview(Number(document.body.dataset.bugs));
  showTable();
} else {
  showDetail(bugs[0]);
}
