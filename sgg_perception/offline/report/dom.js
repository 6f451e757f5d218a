// Elements are only ever built here, and strings go in as text, so no label can become markup.

const find = (selector) => document.querySelector(selector);
const percent = (share) => `${Math.round(100 * share)}%`;
const spelt = new Intl.NumberFormat("en").format;
const brief = new Intl.NumberFormat("en", { notation: "compact" }).format;
const counted = (number, noun) => `${spelt(number)} ${noun}${number === 1 ? "" : "s"}`;
const words = (name) => name.replaceAll("_", " ");
const metres = (values, between = ", ") => values.map((value) => value.toFixed(2)).join(between);
const shortened = (name) => (name.length > 26 ? `${name.slice(0, 17)}…${name.slice(-8)}` : name);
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

function button(attributes, onclick, ...children) {
  return Object.assign(html("button", attributes, ...children), { onclick });
}

// An object's name. Like all that has `data-key`, it pins the object when it is chosen.
function chip({ key, name, colour, visible }) {
  const kinds = `chip${visible === false ? " remembered" : ""}`;
  return html("button", { class: kinds, "data-key": key, style: `color: ${colour}` }, name);
}

function frameLink(number, key) {
  return button({ class: "link" }, () => jump(nearestFrame(number), key), `frame ${spelt(number + 1)}`);
}

// Asking an element for its width would make the browser lay the whole page out each time.
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 12px ${getComputedStyle(document.body).fontFamily}`;
const textWidth = (text) => ruler.measureText(text).width;

// Drawings are made in the screen's pixels, so that their text has one size on every screen.
const widthOf = (drawing) => Math.max(drawing.getBoundingClientRect().width, 200); // It may be hidden.
function sized(drawing, width, height) {
  drawing.style.height = `${height}px`;
  return filled(drawing, { viewBox: `0 0 ${width} ${height}` }, []);
}

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), groups.get(keyOf(item)) ?? []).get(keyOf(item)).push(item);
  return [...groups.values()];
}
