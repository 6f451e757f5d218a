// Which frame and object are chosen, and the ways to choose them.

const state = { frame: data.frames[0], key: null, pin: null, player: null };
let moveCursors = null;

function render() {
  const { frame } = state;
  const pin = state.pin = study(frame, state.key);
  if (!pin) state.key = null;
  const focused = document.activeElement;
  const focusedPart = focused.closest("table[id], section[id]")?.id;

  const index = data.frames.indexOf(frame);
  find("#slider").value = index;
  find("#previous").disabled = index === 0;
  find("#next").disabled = index === data.frames.length - 1;
  const when = frame.seconds === null ? "" : `, ${frame.seconds.toFixed(2)}\u00a0s`;
  find("#place").title = `${frame.source}, stamp ${frame.stamp} ns`;
  find("#place").replaceChildren(`Frame ${spelt(frame.number + 1)}${when} `, html("small", {}, frame.source));
  drawPhoto(frame, pin);
  drawDiagram(frame, pin);
  drawPlan(frame, pin);
  showInspector(frame, pin);
  showFaults(frame);
  showEvents(frame);
  showLists(frame);
  moveCursors(frame.number);
  highlight();

  // Lists are made anew, which must not cost the keyboard its place.
  if (!focused.isConnected && focused.dataset.key) {
    find(`#${focusedPart} button[data-key="${focused.dataset.key}"]`)?.focus({ preventScroll: true });
  }
}

// The pinned object and those that it is related to stay lit. So does what the pointer is over.
function highlight(hovered = null) {
  const { pin } = state;
  const pointed = hovered ? keysOf(hovered) : [];
  const focus = pin ?? study(state.frame, hovered);
  const node = focus?.node ?? focus?.here?.counterpart; // A true object is in the graph only as its node.
  const dims = (part) => focus && (part.closest("#plan") ? focus.inWorld : part.closest("#diagram") ? node : focus.here);
  for (const part of document.querySelectorAll("#viewer [data-key]")) {
    const { key } = part.dataset;
    part.classList.toggle("pinned", Boolean(pin?.keys.includes(key)));
    part.classList.toggle("hovered", pointed.includes(key));
    part.classList.toggle("dimmed", Boolean(part instanceof SVGElement && dims(part) && !focus.lit.has(key) && !pointed.includes(key)));
  }
  for (const part of document.querySelectorAll("[data-ends]")) {
    part.classList.toggle("dimmed", Boolean(dims(part) && !part.dataset.ends.split(" ").includes(node?.key)));
  }
}

function go(frame, key = state.key) {
  if (frame === state.frame && key === state.key) return;
  Object.assign(state, { frame, key });
  render();
  writeAddress();
}

function step(by) {
  go(data.frames[clamp(data.frames.indexOf(state.frame) + by, 0, data.frames.length - 1)]);
}

// From elsewhere on the page. The browser's Back button returns from there.
function jump(frame, key) {
  if (state.player) togglePlay();
  history.replaceState(null, "", address());
  history.pushState(null, "");
  go(frame, key);
  reveal();
}

function reveal() {
  const { top, bottom } = find("#photo").getBoundingClientRect();
  if (top < 0 || bottom > innerHeight) find("#viewer").scrollIntoView();
}

function pinNext(by) {
  const { nodes, truths } = state.frame;
  const things = [...nodes, ...truths.filter((truth) => truth.outcome === "wrong")];
  const index = things.indexOf(state.pin?.here);
  if (things.length) go(state.frame, things.at(index < 0 ? Math.min(by, 0) : (index + by) % things.length).key);
}

function togglePlay() {
  const isAtEnd = () => state.frame === data.frames.at(-1);
  if (state.player) {
    state.player = clearInterval(state.player);
  } else {
    if (isAtEnd()) go(data.frames[0]);
    state.player = setInterval(() => (isAtEnd() ? togglePlay() : step(1)), 200);
  }
  find("#play").textContent = state.player ? "Pause" : "Play";
}

const address = () => `#frame=${state.frame.number + 1}${state.key ? `&object=${state.key}` : ""}`;

// Browsers refuse a page that changes its address more than about three times a second.
const addressWrites = { times: [], timer: null };
function writeAddress() {
  clearTimeout(addressWrites.timer);
  addressWrites.times = addressWrites.times.filter((time) => time > performance.now() - 10000);
  if (addressWrites.times.length < 25) {
    addressWrites.times.push(performance.now());
    history.replaceState(null, "", address());
  } else {
    addressWrites.timer = setTimeout(() => history.replaceState(null, "", address()), 300);
  }
}

function readAddress() {
  clearTimeout(addressWrites.timer);
  const fields = new URLSearchParams(location.hash.slice(1));
  Object.assign(state, { frame: nearestFrame(Number(fields.get("frame")) - 1), key: fields.get("object") });
  render();
}

const KEYS = {
  ArrowLeft: () => step(-1),
  ArrowRight: () => step(1),
  " ": (event) => event.repeat || togglePlay(),
  n: () => pinNext(1),
  p: () => pinNext(-1),
  Escape: () => go(state.frame, null),
};
document.onkeydown = (event) => {
  const action = KEYS[event.key] ?? KEYS[event.key.toLowerCase()];
  if (!action || event.altKey || event.metaKey || event.ctrlKey) return;
  event.preventDefault();
  action(event);
};
// Some browsers press the focused button when Space is let go.
document.onkeyup = (event) => { if (event.key === " ") event.preventDefault(); };

find("#viewer").onclick = ({ target }) => {
  const key = target.closest("[data-key]")?.dataset.key;
  if (key) {
    go(state.frame, key === state.key ? null : key);
    if (!target.closest("svg")) reveal();
  } else if (target.closest("#photo")) {
    go(state.frame, null);
  }
};
find("#viewer").onpointerover = find("#viewer").onpointerleave = ({ pointerType, target }) => {
  if (pointerType === "mouse") highlight(target.closest("[data-key]")?.dataset.key);
};
find("#slider").max = data.frames.length - 1;
find("#slider").oninput = ({ target }) => go(data.frames[target.value]);
find("#previous").onclick = () => step(-1);
find("#next").onclick = () => step(1);
find("#play").onclick = togglePlay;
for (const [name, factor] of [["#zoom-in", 2], ["#zoom-out", 0.5]]) {
  find(name).onclick = () => {
    plan.zoom *= factor;
    render();
  };
}
window.onhashchange = readAddress;
window.onresize = () => {
  moveCursors = drawRunTimelines();
  render();
};

showOverview();
showLayerButtons();
showGallery();
if (data.metrics) {
  showCauses();
  showScores();
  rankFrames(null);
}
moveCursors = drawRunTimelines();
readAddress();
