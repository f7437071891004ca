"use strict";
// Elements are built from nodes and strings, never from markup, so a program's text stays text.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const el = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const byId = (id) => document.getElementById(id);

const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const seconds = (value) => `${value.toFixed(value < 10 ? 2 : 1)} s`;

const OUTCOMES = {
  correct: "Correct",
  repaired: "Repaired",
  wrong: "Wrong patch",
  not_repaired: "Not repaired",
  already_passing: "Already passing",
  located: "Located",
  error: "Error",
};

const outcomeOf = (bug) => (bug.correct == null ? bug.status : bug.correct ? "correct" : "wrong");
const badge = (bug) => el("span", { class: `badge ${outcomeOf(bug)}` }, OUTCOMES[outcomeOf(bug)]);
