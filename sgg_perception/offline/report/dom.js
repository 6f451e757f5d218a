// Elements are only ever built here, and strings go in as text, so no label can become markup.

const find = (selector) => document.querySelector(selector);
const percent = (share) => `${Math.round(100 * share)}%`;
const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function row(cells, attributes = {}, tag = "td") {
  return html("tr", attributes, ...cells.map((cell) => html(tag, {}, ...[cell].flat())));
}
