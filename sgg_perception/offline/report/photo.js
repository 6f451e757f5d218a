// The frame, with its objects, its truth and its main relations drawn over it.

const layers = new Map([["masks", true], ["boxes", true], ["labels", true], ["relations", true]]);
if (data.metrics) layers.set("relations", false).set("misses", true).set("all truth", false);
if (!data.frames.some(({ nodes, truths }) => [...nodes, ...truths].some((thing) => thing.mask))) layers.delete("masks");

function showLayerButtons() {
  find("#layers").append(...[...layers].map(([name, isOn]) => button({ "aria-pressed": isOn }, ({ target }) => {
    target.setAttribute("aria-pressed", layers.set(name, !layers.get(name)).get(name));
    render();
  }, name)));
  if (!data.metrics) return;
  const meanings = [["false", "false node"], ["missed", "missed"], ["found", "found truth"]];
  find("#layers").append(html("p", { class: "legend" }, ...meanings.map(([kind, text]) => html("span", { class: kind }, text))));
}

const areaOf = ({ box: [x0, y0, x1, y1] }) => (x1 - x0) * (y1 - y0);

function drawPhoto(frame, pin) {
  const holder = find("#photo").getBoundingClientRect();
  const scale = Math.min(holder.width / frame.size[0], holder.height / frame.size[1]);
  const room = { width: frame.size[0] * scale, height: frame.size[1] * scale };
  const onScreen = ({ box }) => box.map((side) => side * scale);
  if (find("#photo img").src !== frame.picture) find("#photo img").src = frame.picture;

  const isPinned = (thing) => thing === pin?.here;
  const truths = frame.truths.filter((truth) => (
    pin?.lit.has(truth.key) || layers.get("all truth") || (layers.get("misses") && truth.outcome === "wrong")));
  const things = [...frame.nodes.filter((node) => node.visible), ...truths];
  const marks = (thing) => ({
    class: `${isTruth(thing) ? "truth" : "thing"} ${thing.outcome ?? ""}${thing.unknown ? " is-unknown" : ""}`,
    color: thing.colour,
    "data-key": thing.key,
  });

  // The smallest come last, so that a click reaches them.
  const shapes = [...things].sort((a, b) => areaOf(b) - areaOf(a)).map((thing) => {
    const [x, y, x1, y1] = thing.box;
    const hasMask = thing.mask && layers.get("masks");
    const hasBox = layers.get("boxes") || isPinned(thing) || isTruth(thing);
    return svg(
      "g", marks(thing),
      svg("rect", { x, y, width: x1 - x, height: y1 - y, class: `${hasBox ? "box" : ""}${hasMask ? " masked" : ""}` }),
      hasMask ? svg("path", { class: "mask", d: thing.mask }) : "",
    );
  });

  const own = pin?.edges.filter((edge) => edge.isStatement);
  const edges = (pin?.node?.visible ? own : layers.get("relations") ? frame.mainEdges.slice(0, 8) : [])
    .filter((edge) => edge.subject.visible && edge.object.visible);
  const taken = [];
  const isTold = (thing) => edges.some((edge) => edge.subject === thing || edge.object === thing);
  const urgency = (thing) => 8 * isPinned(thing) + 4 * (pin?.here?.counterpart === thing)
    + 2 * isTold(thing) + (thing.outcome === "wrong");
  const labelled = things.filter((thing) => layers.get("labels") || isPinned(thing)).sort((a, b) => urgency(b) - urgency(a));
  const tags = drawTags(labelled.map((thing) => ({
    text: `${thing.outcome === "wrong" && !isTruth(thing) ? "✕ " : ""}${shortened(thing.name)}`,
    box: onScreen(thing),
    attributes: marks(thing),
  })), room, taken);
  const arrows = grouped(edges, ({ subject, object }) => [subject.id, object.id].sort().join())
    .map(([edge]) => relationArrow(edge, onScreen, room, taken));

  const drawing = sized(find("#photo svg"), room.width, room.height);
  drawing.style.width = `${room.width}px`;
  drawing.replaceChildren(svg("g", { transform: `scale(${scale})` }, spotlight(frame, pin), ...shapes), ...arrows, ...tags);
}

// Darkens all but the pinned object and those that it is related to.
function spotlight(frame, pin) {
  if (!isShown(pin?.here)) return "";
  const whole = { width: frame.size[0], height: frame.size[1] };
  const hole = ({ mask, box: [x0, y0, x1, y1] }, fill) => svg("path", { d: mask || `M${x0} ${y0}H${x1}V${y1}H${x0}Z`, fill });
  const related = [...frame.byKey.values()].filter((thing) => isShown(thing) && pin.lit.has(thing.key));
  return svg(
    "g", { class: "spotlight" },
    svg("mask", { id: "unlit" }, svg("rect", { ...whole, fill: "#fff" }), ...related.map((one) => hole(one, "#555")), hole(pin.here, "#000")),
    svg("rect", { ...whole, mask: "url(#unlit)" }),
  );
}

// From the smaller object's centre, a short way into the larger one.
function relationArrow(edge, onScreen, room, taken) {
  const [small, large] = [edge.subject, edge.object].sort((a, b) => areaOf(a) - areaOf(b));
  const [[x0, y0, x1, y1], [left, top, right, bottom]] = [onScreen(small), onScreen(large)];
  const centre = { x: (x0 + x1) / 2, y: (y0 + y1) / 2 };
  const [insetX, insetY] = [(right - left) / 5, (bottom - top) / 5];
  const target = { x: clamp(centre.x, left + insetX, right - insetX), y: clamp(y1 + 44, top + insetY, bottom - insetY) };
  const { x, y, length } = between(centre, target);
  const at = (share) => ({ x: centre.x + x * share * Math.max(length, 56), y: centre.y + y * share * Math.max(length, 56) });
  if (at(1).x !== clamp(at(1).x, 0, room.width) || at(1).y !== clamp(at(1).y, 0, room.height)) return "";
  const spot = claimSpot([0.5, 0.65, 0.35].map((share) => ({ ...at(share), w: textWidth(edge.predicate) + 4, h: 14 })), taken);
  if (!spot) return "";
  return svg(
    "g", { class: "relation", "data-ends": `${edge.subject.key} ${edge.object.key}` },
    small === edge.subject ? arrow(centre, at(1)) : arrow(at(1), centre),
    svg("text", { class: "predicate", x: spot.x, y: spot.y }, words(edge.predicate)),
  );
}
