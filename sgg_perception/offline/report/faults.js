// What went wrong in a frame, and why.

const CAUSES = {
  missed: {
    "not detected": "No node lies on it.",
    "wrong class": "A node lies on it, but has another class.",
    "loose box": "A node has its class, but overlaps it with an IoU under 0.5.",
    "shares a node": "The node on it has already found a neighbour.",
  },
  false: {
    "not annotated": "No true object lies there. The annotations may have left it out.",
    "wrong class": "It lies on a true object of another class.",
    "loose box": "It has a true object's class, but overlaps it with an IoU under 0.5.",
    duplicate: "A more confident node has found the same object.",
  },
  relation: {
    "object missed": "Its subject or its object was not found.",
    "no edge": "Both objects were found, and no edge joins them.",
    "other predicate": "Both objects were found, and their edges say something else.",
    "ranked too low": "The edge is there, but is not its pair's best, or not among the frame's 50 best.",
  },
};
const SIDES = { missed: "Missed objects", false: "False nodes", relation: "Missed relations" };

function faultsOf(frame) {
  const sides = { missed: frame.truths, false: frame.nodes, relation: frame.truth?.relations ?? [] };
  return Object.entries(sides).flatMap(([side, items]) => (
    items.filter((item) => item.outcome === "wrong").map((item) => ({ side, item }))));
}

const tally = (side, count) => (side === "relation" ? counted(count, "relation") : `${count} ${side}`);
const overlapOf = ({ counterpart, iou }) => (counterpart ? [chip(counterpart), html("small", {}, `IoU\u00a0${iou.toFixed(2)}`)] : []);

function verdict(thing) {
  const { outcome, cause } = thing;
  const isNode = !isTruth(thing);
  const overlap = overlapOf(thing);
  if (outcome === "right") return [isNode ? "It finds the true " : "It is found by ", ...overlap];
  if (outcome === "ignored") return [`It is not scored, as it is ${cause}.`];
  const side = isNode ? "false" : "missed";
  return [html("b", { class: side }, isNode ? "False: " : "Missed: "), `${CAUSES[side][cause]} `, ...overlap];
}

function trueRelation(frame, { subject, predicate, object, outcome, cause, stated }, withCause = true) {
  const instead = cause === "other predicate" ? `the graph says ${stated.map(words).join(", ")}` : cause;
  return [
    chip(frame.truths[subject]), ` ${words(predicate)} `, chip(frame.truths[object]),
    withCause ? html("small", {}, outcome === "right" ? "found" : instead) : "",
  ];
}

function showFaults(frame) {
  if (!data.metrics) return;
  const describe = ({ side, item }) => {
    if (side === "relation") return html("p", {}, ...trueRelation(frame, item, item.cause === "other predicate"));
    if (!item.counterpart) return chip(item);
    return html("p", {}, chip(item), side === "missed" ? "seen as " : "on the true ", ...overlapOf(item));
  };
  const lines = grouped(faultsOf(frame), ({ side, item }) => `${side} ${item.cause}`).map((faults) => {
    const [{ side, item: { cause } }] = faults;
    const heading = [html("b", { class: side }, tally(side, faults.length)), html("small", { title: CAUSES[side][cause] }, cause)];
    return row([heading, faults.map(describe)]);
  });
  const nothing = row([frame.truth ? "Everything is right." : "This frame has no annotations."], { class: "note" });
  find("#faults table").replaceChildren(...(lines.length ? lines : [nothing]));

  const rank = ranking.frames.indexOf(frame);
  const place = rank < 0 ? "" : `, rank ${rank + 1} of ${ranking.frames.length}${ranking.filter ? ` for ${ranking.filter.name}` : ""}`;
  find("#faults h2 small").textContent = frame.truth ? `score ${percent(frame.truth.score)}${place}` : "";
  for (const [name, other] of [["#worse", ranking.frames[rank < 0 ? 0 : rank - 1]], ["#better", rank >= 0 && ranking.frames[rank + 1]]]) {
    Object.assign(find(name), { disabled: !other, onclick: () => openRanked(other) });
  }
}
