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

// The address holds all of these, after the name of the open bug: "#ann?outcome=wrong&order=-Time".
const CONTROLS = ["outcome", "family", "mistake", "search", "order"];
const view = { matching: [], selected: null };
const body = byId("bugs").tBodies[0];

const hasOutcome = (bug, outcome) => !outcome || bug.status === outcome || outcomeOf(bug) === outcome;
const countOf = (outcome) => bugs.filter((bug) => hasOutcome(bug, outcome)).length;

// Names are typed without their accents, and a course's system joins their parts with any sign.
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function isFound(bug, words) {
  bug.words ??= plain([bug.id, ...bug.names, bug.error, ...(bug.patch?.changes.map((each) => each.description) ?? [])].join("\n"));
  return words.every((word) => bug.words.includes(word));
}

function passesFilters(bug) {
  const [outcome, family, mistake] = CONTROLS.map((name) => byId(name).value);
  return hasOutcome(bug, outcome) && (!family || familiesOf(bug).includes(family)) && (!mistake || bug.groups?.includes(mistake));
}

// The first column, rising, needs no mention in the address.
const orderOf = (column, direction) => (direction < 0 ? `-${column.title}` : column === COLUMNS[0] ? "" : column.title);

function ordering() {
  const chosen = byId("order").value;
  return [COLUMNS.find((column) => column.title === chosen.replace("-", "")) ?? COLUMNS[0], chosen.startsWith("-") ? -1 : 1];
}

function drawTable() {
  const [column, direction] = ordering();
  const compare = (one, other) => {
    const [a, b] = [column.key(one), column.key(other)];
    if (a == null || b == null) return (a == null) - (b == null);
    return direction * (typeof a === "string" ? compareText(a, b) : a - b);
  };
  const search = byId("search").value;
  const words = plain(search).split(/[\s,]+/);
  const found = bugs.filter((bug) => isFound(bug, words));
  view.matching = found.filter(passesFilters).sort(compare);
  const hidden = search ? found.length - view.matching.length : 0;
  byId("matches").replaceChildren();
  fill(byId("matches"), {}, [
    `${number(view.matching.length)} of ${number(bugs.length)}`,
    hidden > 0 && el("button", { onclick: () => filterBy({ search }) }, `Show ${number(hidden)} more that the filters hide`),
  ]);
  byId("bugs").querySelectorAll("th").forEach((cell, index) => {
    cell.ariaSort = COLUMNS[index] !== column ? "none" : direction > 0 ? "ascending" : "descending";
  });
  body.replaceChildren();
  byId("scroller").scrollTop = 0;
  addRows(ROWS_AT_ONCE);
}

// After a filter or a sort. Each is a step to go back through, and so is a search, but not its every key.
function refresh(event) {
  const wasSearching = addressed().chosen.search;
  drawTable();
  select(view.matching.includes(view.selected) ? view.selected : view.matching[0]);
  history[event?.type === "input" && wasSearching ? "replaceState" : "pushState"](null, "", linkTo(view.selected));
}

const pathOf = (bug) => bug?.id.split("/").map(encodeURIComponent).join("/") ?? "";

function linkTo(bug) {
  const chosen = new URLSearchParams(CONTROLS.map((name) => [name, byId(name).value]).filter(([, value]) => value)).toString();
  return `#${pathOf(bug)}${chosen && `?${chosen}`}`;
}

function addressed() {
  const [, path, query] = /^#?([^?]*)\??(.*)/s.exec(location.hash);
  let id = path;
  try {
    id = decodeURIComponent(path);
  } catch {} // a "%" that was typed as it is
  return { path, id, chosen: Object.fromEntries(new URLSearchParams(query)) };
}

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
  const { path, id, chosen } = addressed();
  const linked = bugs.find((bug) => bug.id === id) ?? bugs.find((bug) => bug.id === path);
  setControls(chosen);
  drawTable();
  if (!id) return select(view.matching[0]);
  if (linked && !view.matching.includes(linked)) {
    setControls({ order: chosen.order });
    drawTable();
  }
  select(linked, `No bug is called “${id}”. Choose one from the table.`)?.scrollIntoView({ block: "nearest" });
  revealDetail();
}

function setControls(chosen) {
  for (const name of CONTROLS) {
    byId(name).value = chosen[name] ?? "";
    if (byId(name).selectedIndex < 0) byId(name).value = ""; // the address is from an earlier report
  }
}

function filterBy(chosen) {
  setControls({ order: byId("order").value, ...chosen });
  refresh();
  byId("list").scrollIntoView({ block: "nearest" });
}

// The example is the shortest patch of those that mend the least besides.
function mistakeGroup([name, members], index) {
  const patched = members.filter((bug) => bug.patch);
  const [example] = patched.sort((a, b) => a.groups.length - b.groups.length || a.patch.diff.length - b.patch.diff.length);
  const link = (bug) => el("a", { href: `#${pathOf(bug)}?${new URLSearchParams({ mistake: name })}` }, bug.id);
  return el(
    "details",
    { class: "group", open: !index && "" },
    el("summary", {}, withCode(name), el("span", { class: "aside" }, ` · ${counted(members.length, "student")}`)),
    el("p", { class: "students" }, members.map(link), el("button", { onclick: () => filterBy({ mistake: name }) }, "Show in the table")),
    example && [el("p", { class: "aside" }, `For example, ${example.id}:`), diffView(example.patch.diff)],
  );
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
    byId(`by-${kind}`).hidden = !names.length;
    fill(byId(`by-${kind}`), {}, kind === "mistake" ? groups.map(mistakeGroup) : [names.length > 0 && barChart(groups, (family) => filterBy({ family }))]);
    fill(byId(kind), { hidden, onchange: refresh }, [option("", any), names.map((name) => option(name))]);
  }
  if (bugs.length < expected) byId("subtitle").textContent = `Unfinished: ${number(bugs.length)} of ${counted(expected, "bug")}`;
  byId("overview").hidden = byId("charts").hidden = false;
}

function showTable() {
  const sortBy = (column) => {
    const [current, direction] = ordering();
    byId("order").value = orderOf(column, current === column ? -direction : 1);
    refresh();
  };
  const orders = COLUMNS.map((column) => [1, -1].map((way) => el("option", { value: orderOf(column, way) }, `${column.title} ${way > 0 ? "↑" : "↓"}`)));
  fill(byId("order"), { onchange: refresh }, orders);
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
  openLinked();
}

if (document.body.dataset.bugs) {
  showOverview(Number(document.body.dataset.bugs));
  showTable();
} else {
  showDetail(bugs[0]);
}
