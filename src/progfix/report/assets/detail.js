// Everything about one bug.

const STOPS = {
  budget: "The budget ran out before a patch was found.",
  exhausted: "Every edit that progfix knows was tried; the fault is probably more than a slip.",
  undecided: "Several patches pass, and the cases are too weak to choose between them.",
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
  const row = (line, index) => {
    const other = swaps(index) ? lines[index + 1] : swaps(index - 1) && lines[index - 1];
    return el("div", { class: kinds[index] }, other ? marked(line, other) : line);
  };
  return el("div", { class: "code diff" }, el("div", {}, lines.map(row)));
}

const patchView = (patch) => [
  bullets(patch.changes.map((each) => [`Line ${each.line}: `, withCode(each.description), el("span", { class: "tag" }, each.family)])),
  diffView(patch.diff),
  bullets(patch.doubts.map(withCode), "doubts"),
];

function listingView(listing, bug) {
  const changed = new Set((bug.patch?.changes ?? []).filter((each) => each.file === listing.file).map((each) => each.line));
  const scores = bug.listings.flatMap((each) => each.lines.map((line) => line[2] ?? 0));
  const top = Math.max(...scores, 1e-9);
  const gap = () => el("tr", { class: "gap" }, el("td"), el("td", { colspan: 3 }, "⋯"));
  const row = ([line, text, score, reason], index) => [
    line > (listing.lines[index - 1]?.[0] ?? 0) + 1 && gap(),
    el(
      "tr",
      { "--heat": ((score ?? 0) / top) ** 2, title: reason || null },
      el("td", { class: "line" }, line),
      el("td", { class: "line" }, score?.toFixed(2)),
      el("td", { class: "text" }, text),
      el(
        "td",
        { class: "tags" },
        bug.fault_lines?.includes(line) && el("span", { class: "tag" }, "true fault"),
        changed.has(line) && el("span", { class: "tag" }, "patched"),
      ),
    ),
  ];
  const more = listing.lines.at(-1)?.[0] < listing.length && gap();
  return [el("p", { class: "aside" }, listing.file), el("div", { class: "code" }, el("table", {}, listing.lines.map(row), more))];
}

function verdictOf(bug) {
  if (bug.status === "error") return bug.error;
  if (bug.status === "already_passing") return `Nothing to repair: ${counted(bug.cases, "case")} ran, and none fails.`;
  if (!bug.patch) return STOPS[bug.stopped];
  const grade = { correct: " The patch was graded correct.", wrong: " But the patch fails a hidden case." }[outcomeOf(bug)];
  return `${number(bug.failing)} of ${counted(bug.cases, "case")} failed, and now none does.${grade ?? ""}`;
}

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
    tried > 0 && counted(tried, "candidate"),
    bug.fault_rank && `true fault ranked ${bug.fault_rank}`,
    bug.same_as && `identical to ${bug.same_as}`,
  ];
  const others = patch ? "Other patches that pass" : "Patches that pass, but were withheld";
  const curve = "How well the program's state after each line predicts the expected result.";
  return [
    el("div", { class: "heading" }, el("h2", {}, bug.id), badge(bug), el("span", { class: "aside" }, facts.filter(Boolean).join(" · "))),
    el("p", { class: "verdict" }, verdictOf(bug)),
    bullets(bug.notes ?? [], "doubts"),
    patch && part("patch", "Patch", patchView(patch)),
    patch && part("confidence", `Confidence: ${bug.confidence}`, bullets((bug.evidence ?? []).map(withCode))),
    bug.question && questionView(bug.question),
    failure &&
      part("failure", "First failing case", pairs(["case", "input", "expected", "actual", "advice"].map((key) => [key, failure[key]]))),
    bug.partial && part("partial", "Best partial edit, which mends some cases but not all", patchView(bug.partial)),
    bug.listings.length > 0 &&
      part("source", failure ? "Source, shaded by suspicion" : "Source", bug.listings.map((each) => listingView(each, bug))),
    bug.before.length > 0 && part("progress", "Progress", el("p", { class: "aside" }, curve), progressChart(bug.before, bug.after)),
    alternatives.length > 0 && el("details", {}, el("summary", {}, `${others} (${alternatives.length})`), alternatives.map(patchView)),
  ];
}

function showDetail(bug) {
  byId("detail").replaceChildren(el("div", {}, bug ? detailView(bug) : el("p", { class: "aside" }, "No bug to show.")));
  byId("detail").scrollTop = 0;
}
