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
  { title: "Confidence", key: (bug) => ({ high: 1, medium: 2, low: 3 })[bug.confidence], cell: (bug) => bug.confidence, kind: "optional" },
  { title: "Edit", key: (bug) => familiesOf(bug).join(", ") || null, kind: "name optional" },
  { title: "Rank", key: (bug) => bug.fault_rank, kind: "numeric optional", hint: "The place of the true fault in the ranking" },
  { title: "Time", key: (bug) => bug.seconds, cell: (bug) => seconds(bug.seconds), kind: "numeric optional" },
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
    (!byId("mistake").value || bug.groups?.includes(byId("mistake").value)) &&
    words.every((word) => bug.words.includes(word))
  );
}

function compare(one, other) {
  const [a, b] = [view.column.key(one), view.column.key(other)];
  if (a == null || b == null) return (a == null) - (b == null);
  return view.direction * (typeof a === "string" ? compareText(a, b) : a - b);
}

function drawTable() {
  const words = byId("search").value.toLowerCase().split(/\s+/);
  view.matching = bugs.filter((bug) => matches(bug, words)).sort(compare);
  byId("matches").textContent = `${number(view.matching.length)} of ${number(bugs.length)}`;
  byId("bugs").querySelectorAll("th").forEach((cell, index) => {
    cell.ariaSort = COLUMNS[index] !== view.column ? "none" : view.direction > 0 ? "ascending" : "descending";
  });
  body.replaceChildren();
  byId("scroller").scrollTop = 0;
  addRows(ROWS_AT_ONCE);
}

// After a filter or a sort. The address follows, but each key typed is no step to go back through.
function refresh() {
  drawTable();
  select(view.matching.includes(view.selected) ? view.selected : view.matching[0]);
  history.replaceState(null, "", linkTo(view.selected));
}

const linkTo = (bug) => (bug ? `#${bug.id.split("/").map(encodeURIComponent).join("/")}` : location.pathname);

function addRows(count) {
  const cell = (bug, { key, cell = key, kind }) =>
    el("td", { class: kind, title: kind?.startsWith("name") && key(bug) }, key(bug) != null && cell(bug));
  const row = (bug) =>
    el(
      "tr",
      { tabindex: -1, onclick: () => openBug(bug, true) },
      COLUMNS.map((column) => cell(bug, column)),
    );
  body.append(...view.matching.slice(body.rows.length, body.rows.length + count).map(row));
}

// One row takes the Tab key, and the arrow keys move from it.
function select(bug, otherwise) {
  const index = view.matching.indexOf(bug);
  addRows(Math.max(index + 1 - body.rows.length, 0));
  view.selected = bug;
  for (const row of body.querySelectorAll("[tabindex='0']")) [row.tabIndex, row.className, row.ariaCurrent] = [-1, "", null];
  if (bug) [body.rows[index].className, body.rows[index].ariaCurrent] = ["selected", "true"];
  body.rows[Math.max(index, 0)]?.setAttribute("tabindex", 0);
  showDetail(bug, otherwise);
  return body.rows[index];
}

// In a narrow window the details lie below the table, and `reveal` brings them into view.
function openBug(bug, reveal) {
  if (linkTo(bug) !== location.hash) history.pushState(null, "", linkTo(bug));
  select(bug).focus();
  if (reveal) revealDetail();
}

function revealDetail() {
  const stacked = byId("detail").offsetTop > byId("list").offsetTop;
  byId(stacked ? "detail" : "browser").scrollIntoView({ block: stacked ? "start" : "nearest" });
}

function openLinked() {
  let id = location.hash.slice(1);
  if (!id) return select(view.matching[0]);
  try {
    id = decodeURIComponent(id);
  } catch {} // a "%" that was typed as it is
  const linked = bugs.find((bug) => bug.id === id) ?? bugs.find((bug) => bug.id === location.hash.slice(1));
  if (linked && !view.matching.includes(linked)) {
    setFilters({});
    drawTable();
  }
  select(linked, `No bug is called “${id}”. Choose one from the table.`)?.scrollIntoView({ block: "nearest" });
  revealDetail();
}

function setFilters(chosen) {
  for (const name of ["outcome", "family", "mistake", "search"]) byId(name).value = chosen[name] ?? "";
}

function filterBy(chosen) {
  setFilters(chosen);
  refresh();
  byId("list").scrollIntoView({ block: "nearest" });
}

function totals() {
  const share = (count, whole, noun) => `${Math.round((100 * count) / whole)}% of ${noun}`;
  const tile = (outcome, count, title, note) =>
    el(
      outcome == null ? "div" : "button",
      { class: `card tile ${outcome ?? ""}`, onclick: () => outcome != null && filterBy({ outcome }) },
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
  const within = (top) => located.filter((bug) => bug.fault_rank && bug.fault_rank <= top).length;
  const copies = bugs.filter((bug) => bug.same_as).length;
  return [
    tile("", bugs.length, "Bugs", `${number(bugs.length - copies)} distinct`),
    status("repaired"),
    ["correct", "wrong"].map(grade),
    ["not_repaired", "located", "already_passing", "error"].map(status),
    located.length > 0 && tile(null, within(1), "Fault ranked first", `of ${number(located.length)}; top three: ${number(within(3))}`),
  ];
}

function showOverview(expected) {
  const option = (value, text = value) => el("option", { value }, text);
  const outcomes = Object.entries(OUTCOMES).filter(([outcome]) => countOf(outcome));
  fill(byId("outcome"), { onchange: refresh }, [option("", "Any outcome"), outcomes.map((each) => option(...each))]);
  fill(byId("totals"), {}, [totals()]);
  fill(byId("by-time"), { hidden: !repaired.length && "" }, [repaired.length > 0 && timeChart(repaired)]);
  for (const [kind, any, kindsOf] of [["family", "Any edit", familiesOf], ["mistake", "Any mistake", (bug) => bug.groups ?? []]]) {
    const names = [...new Set(bugs.flatMap(kindsOf))].sort();
    const groups = names.map((name) => [name, bugs.filter((bug) => kindsOf(bug).includes(name))]);
    groups.sort((a, b) => b[1].length - a[1].length);
    const hidden = !names.length && "";
    fill(byId(`by-${kind}`), { hidden }, [names.length > 0 && barChart(groups, (name) => filterBy({ [kind]: name }))]);
    fill(byId(kind), { hidden, onchange: refresh }, [option("", any), names.map((name) => option(name))]);
  }
  if (bugs.length < expected) byId("subtitle").textContent = `Unfinished: ${number(bugs.length)} of ${counted(expected, "bug")}`;
  byId("overview").hidden = byId("charts").hidden = false;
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
    const row = event.target.closest("tbody tr");
    const at = row?.sectionRowIndex;
    const next = row && view.matching[{ ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: view.matching.length - 1, Enter: at, " ": at }[event.key]];
    if (!next) return;
    event.preventDefault();
    openBug(next, event.key === "Enter" || event.key === " ");
  };
  fill(byId("scroller"), { onscroll, onkeydown }, []);
  byId("search").addEventListener("input", refresh);
  window.addEventListener("hashchange", openLinked);
  byId("list").hidden = false;
  drawTable();
  openLinked();
}

if (document.body.dataset.bugs) {
  showOverview(Number(document.body.dataset.bugs));
  showTable();
} else {
  showDetail(bugs[0]);
}
