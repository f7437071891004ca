// The three charts: repairs against time, bugs by kind, and one bug's progress curves.

const PLOT = { width: 600, height: 200, left: 44, right: 20, top: 10, bottom: 38 };

// Round steps that cover 0 to `most`.
function ticksTo(most, least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most / 5, least)));
  const step = [1, 2, 5, 10].map((each) => each * power).find((each) => most / each <= 5);
  const count = Math.max(Math.ceil(most / step), 1);
  return Array.from({ length: count + 1 }, (_, index) => Number((index * step).toPrecision(6)));
}

// Axes from 0. A tick on x is [value, label].
function frame(label, xMost, xTicks, yTicks, xTitle) {
  const { width, height, left, right, top, bottom } = PLOT;
  const x = (value) => left + (value / xMost) * (width - left - right);
  const y = (value) => height - bottom - (value / yTicks.at(-1)) * (height - top - bottom);
  const node = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    yTicks.map((tick) => [
      svg("line", { class: "grid", x1: left, x2: width - right, y1: y(tick), y2: y(tick) }),
      svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, number(tick)),
    ]),
    xTicks.map(([tick, text]) => svg("text", { x: x(tick), y: y(0) + 17, "text-anchor": "middle" }, text)),
    svg("text", { x: x(xMost / 2), y: height - 3, "text-anchor": "middle" }, xTitle),
  );
  return { node, x, y };
}

const legend = (...keys) =>
  el("div", { class: "legend" }, keys.filter(Boolean).map(([kind, text]) => el("span", { class: kind }, text)));

function timeChart(repaired) {
  const xTicks = ticksTo(repaired.reduce((most, bug) => Math.max(most, bug.seconds), 0), 0.01);
  const end = xTicks.at(-1);
  const labels = xTicks.map((tick) => [tick, `${tick} s`]);
  const { node, x, y } = frame("Repairs against time", end, labels, ticksTo(repaired.length, 1), "time given to each bug");
  const steps = (bugs, kind) => {
    const times = bugs.map((bug) => bug.seconds).sort((a, b) => a - b);
    const rises = times.map((time, index) => `H${x(time).toFixed(1)}V${y(index + 1).toFixed(1)}`);
    const d = `M${x(0)},${y(0)}${rises.join("")}H${x(end)}`;
    node.append(svg("path", { class: `area ${kind}`, d: `${d}V${y(0)}Z` }), svg("path", { class: `curve ${kind}`, d }));
  };
  const graded = repaired.some((bug) => bug.correct != null);
  steps(repaired, "repaired");
  if (graded) steps(repaired.filter((bug) => bug.correct), "correct");
  return [node, legend(["repaired", "plausible: passes the given cases"], graded && ["correct", "correct"])];
}

// `families` is [name, bugs], the largest first: edit families, or kinds of mistake.
function barChart(families, choose) {
  const most = families[0][1].length;
  const bar = ([name, bugs]) => {
    const parts = ["correct", "repaired", "wrong", "not_repaired"].map((kind) => {
      const count = bugs.filter((bug) => outcomeOf(bug) === kind).length;
      return count > 0 && el("i", { class: kind, "--share": count / most, title: `${OUTCOMES[kind]}: ${count}` });
    });
    return el(
      "button",
      { class: "bar", onclick: () => choose(name) },
      el("span", { class: "name", title: name }, name),
      el("span", { class: "track" }, parts),
      el("span", { class: "count" }, number(bugs.length)),
    );
  };
  return el("div", { class: "bars" }, families.map(bar));
}

// A point is [file, line, value, whether it dips].
function progressChart(before, after) {
  const key = ([file, line]) => `${file}:${line}`;
  const places = [...new Map([...before, ...after].map((point) => [key(point), point])).values()];
  places.sort((a, b) => a[0].localeCompare(b[0]) || a[1] - b[1]);
  const place = new Map(places.map((point, index) => [key(point), index + 0.5]));
  const every = Math.ceil(places.length / 16);
  const xTicks = places.filter((_, index) => index % every === 0).map((point) => [place.get(key(point)), point[1]]);
  const { node, x, y } = frame("Progress by line", places.length, xTicks, [0, 0.25, 0.5, 0.75, 1], "line");
  for (const [points, kind] of [[before, "before"], [after, "after"]]) {
    const at = (point) => [x(place.get(key(point))), y(point[2])];
    const dot = (point) => {
      const [cx, cy] = at(point);
      const tip = svg("title", {}, `${key(point)}, ${kind}: ${point[2]}${point[3] ? ", a dip" : ""}`);
      return svg("circle", { class: `dot ${point[3] ? "dip" : kind}`, cx, cy, r: point[3] ? 5 : 3 }, tip);
    };
    const line = points.map(at).sort((a, b) => a[0] - b[0]);
    node.append(svg("polyline", { class: `curve ${kind}`, points: line.join(" ") }), ...points.map(dot));
  }
  const dips = [...before, ...after].some((point) => point[3]);
  return [node, legend(["before", "before"], after.length > 0 && ["after", "after the patch"], dips && ["dip", "dip"])];
}
