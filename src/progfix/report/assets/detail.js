// Everything about one bug.

const STOPS = {
  budget: "The budget ran out before a patch was found.",
  exhausted: "No edit is left to try on the lines that the failing cases were seen to run.",
  undecided: "Several patches pass, and the cases are too weak to choose between them.",
  unlikely: "No likely edit is left to try.",
  outdated: "A test, a template or a settings file is out of date.",
  interrupted: "The search was interrupted.",
};

const part = (name, title, ...children) => el("section", { class: name }, el("h3", {}, title), children);
const bullets = (items, kind) => items.length > 0 && el("ul", { class: kind }, items.map((item) => el("li", {}, item)));
const withCode = (text) =>
  text.split(/(`[^`]*`)/).map((piece, index) => (index % 2 ? el("code", {}, piece.slice(1, -1)) : piece));
const pairs = (items) =>
  el("dl", {}, items.filter(([, text]) => text).map(([name, text]) => [el("dt", {}, name), el("dd", {}, text)]));

// The line, with what differs from its counterpart marked.
function marked(line, other) {
  const most = Math.min(line.length, other.length);
  let start = 1;
  let end = 0;
  while (start < most && line[start] === other[start]) start++;
  while (start + end < most && line.at(-1 - end) === other.at(-1 - end)) end++;
  const stop = line.length - end;
  return [line.slice(0, start), start < stop && el("mark", {}, line.slice(start, stop)), line.slice(stop)];
}

function diffView(diff) {
  const lines = diff.replace(/\n$/, "").split("\n");
  const heads = (index) => /^--- "?a\//.test(lines[index] ?? "") && /^\+\+\+ "?b\//.test(lines[index + 1] ?? "");
  const kinds = lines.map((line, index) =>
    heads(index) || heads(index - 1) ? "file" : ({ "+": "added", "-": "removed", "@": "hunk" })[line[0]],
  );
  const swaps = (index) =>
    kinds[index] === "removed" && kinds[index + 1] === "added" && kinds[index - 1] !== "removed" && kinds[index + 2] !== "added";
  let [before, after] = [0, 0]; // the numbers of the next line, in the old file and in the new
  const row = (line, index) => {
    const other = swaps(index) ? lines[index + 1] : swaps(index - 1) && lines[index - 1];
    if (kinds[index] === "hunk") [before, after] = (/^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [0, 0, 0]).slice(1).map(Number);
    const isKept = line[0] === " ";
    const numbers = [(isKept || kinds[index] === "removed") && before++, (isKept || kinds[index] === "added") && after++];
    const gutter = numbers.map((each) => String(each || "").padStart(4)).join("");
    return el("div", { class: kinds[index], "data-lines": gutter }, other ? marked(line, other) : line);
  };
  return el("div", { class: "code diff" }, el("div", {}, lines.map(row)));
}

const patchView = (patch) => [
  bullets(patch.changes.toSorted((a, b) => a.line - b.line).map((each) => [`Line ${each.line}: `, withCode(each.description), el("span", { class: "tag" }, each.family)])),
  diffView(patch.diff),
  bullets(patch.doubts.map(withCode), "doubts"),
];

// By the diff's own numbers: the lines of a file that it changes, and those that it adds lines below.
function touchedBy(diff, file) {
  const touched = new Map();
  const lines = diff.split("\n");
  const files = lines.filter((line, index) => line.startsWith("--- ") && lines[index + 1]?.startsWith("+++ "));
  let [next, inside] = [0, false];
  lines.forEach((line, index) => {
    const hunk = /^@@ -(\d+)/.exec(line);
    if (files.includes(line)) [next, inside] = [0, files.length === 1 || line.trimEnd().endsWith(`/${file}`)];
    else if (hunk) next = Number(hunk[1]);
    else if (!next || !inside) return;
    else if (line[0] === " ") next++;
    else if (line[0] === "-") touched.set(next++, "patched");
    else if (line[0] === "+" && !"+-\\".includes(lines[index - 1][0])) {
      const [at, side] = next > 1 ? [next - 1, "below"] : [1, "above"];
      touched.set(at, `added ${side}`);
    }
  });
  return touched;
}

const SHADES = ["a little", "suspect", "most suspect"];
const shadeLegend = () =>
  el("div", { class: "legend shades" }, SHADES.map((text, index) => el("span", { "data-heat": index + 1 }, text)));

function listingView(listing, bug) {
  const touched = touchedBy(bug.patch?.diff ?? "", listing.file);
  const scores = bug.listings.flatMap((each) => each.lines.map((line) => line[2] ?? 0));
  const top = Math.max(...scores, 1e-9);
  const gap = () => el("tr", { class: "gap" }, el("td"), el("td", { colspan: 3 }, "⋯"));
  const row = ([line, text, score, reason], index) => [
    line > (listing.lines[index - 1]?.[0] ?? 0) + 1 && gap(),
    el(
      "tr",
      { "data-heat": Math.round(SHADES.length * ((score ?? 0) / top) ** 2), title: reason || null },
      el("td", { class: "line" }, line),
      el("td", { class: "line" }, score?.toFixed(2)),
      el("td", { class: "text" }, text),
      el(
        "td",
        { class: "tags" },
        listing.faulty.includes(line) && el("span", { class: "tag" }, "true fault"),
        touched.has(line) && el("span", { class: "tag" }, touched.get(line)),
      ),
    ),
  ];
  const more = listing.lines.at(-1)?.[0] < listing.length && gap();
  return [el("p", { class: "aside" }, listing.file), el("div", { class: "code" }, el("table", {}, listing.lines.map(row), more))];
}

function verdictOf(bug) {
  if (bug.status === "error") return bug.error;
  if (bug.status === "already_passing") return `Nothing to repair: ${counted(bug.cases, "case")} ran, and none fails.`;
  const failing = `${number(bug.failing)} of ${counted(bug.cases, "case")}`;
  const grade = { correct: " The patch was graded correct.", wrong: " But the patch fails a hidden case." }[outcomeOf(bug)];
  if (bug.patch) return `${failing} failed, and now none does.${grade ?? ""}`;
  const places = bug.suspects.map(([file, line]) => `line ${line}${bug.listings.length > 1 ? ` of ${file}` : ""}`);
  const withheld = bug.alternatives.length > 0 && "A patch that passes every case was withheld, as it is probably wrong; it is shown below.";
  return [
    bug.failing > 0 && `${failing} ${bug.failing === 1 ? "fails" : "fail"}.`,
    places.length > 0 && `Read ${new Intl.ListFormat("en").format(places)} first.`,
    withheld || STOPS[bug.stopped],
    bug.explanation,
  ].filter(Boolean).join(" ");
}

const failureView = (name, title, failure) =>
  failure && part(name, title, pairs(["case", "input", "expected", "actual", "advice"].map((key) => [key, failure[key]])));
const mistakeView = ({ line, kind, does, needed }) => [`Line ${line}: `, el("strong", {}, withCode(`${kind}. `)), withCode(`${does} ${needed}`)];

function questionView({ input, answers }) {
  const answer = (each, index) => [index ? "another patch" : "this patch", `${each.result}\n${each.case_line}`.trim()];
  const advice = "Patches that pass every case differ on this input. Add the line that is right to the cases.";
  return part("question", "An open question", el("p", { class: "aside" }, advice), pairs([["input", input], ...answers.map(answer)]));
}

function detailView(bug) {
  const { patch, first_failure: failure, alternatives } = bug;
  const tried = bug.candidates && bug.candidates.run + bug.candidates.merged;
  const facts = [
    bug.seconds != null && seconds(bug.seconds),
    tried > 0 && `${counted(tried, "edit")} tried`,
    bug.fault_rank && `true fault ranked ${bug.fault_rank}`,
    bug.same_as && `identical to ${bug.same_as}`,
  ];
  const others = patch ? "Other patches that pass" : "Patches that pass, but were withheld";
  const curve = "How well the program's state after each line predicts the expected result.";
  return [
    el("div", { class: "heading" }, el("h2", {}, bug.id), badge(bug), el("span", { class: "aside" }, facts.filter(Boolean).join(" · "))),
    el("p", { class: "verdict" }, verdictOf(bug)),
    bullets(bug.notes ?? [], "doubts"),
    failureView("hidden-failure", "A hidden case that the patch fails", bug.hidden_failure),
    bug.mistakes?.length > 0 && part("mistakes", "What went wrong", bullets(bug.mistakes.map(mistakeView))),
    patch && part("patch", "Patch", patchView(patch)),
    patch && part("confidence", `Confidence: ${bug.confidence}`, bullets((bug.evidence ?? []).map(withCode))),
    bug.question && questionView(bug.question),
    failureView("failure", "First failing case", failure),
    bug.partial && part("partial", "Best partial edit, which mends some cases but not all", patchView(bug.partial)),
    bug.listings.length > 0 &&
      part("source", failure ? "Source, shaded by suspicion" : "Source", failure && shadeLegend(), bug.listings.map((each) => listingView(each, bug))),
    bug.before.length > 0 && part("progress", "Progress", el("p", { class: "aside" }, curve), progressChart(bug.before, bug.after)),
    alternatives.length > 0 && el("details", { open: !patch && "" }, el("summary", {}, `${others} (${alternatives.length})`), alternatives.map(patchView)),
  ];
}

function showDetail(bug, otherwise = "No bug to show.") {
  byId("detail").replaceChildren(el("div", {}, bug ? detailView(bug) : el("p", { class: "aside" }, otherwise)));
  byId("detail").scrollTop = 0;
}
