// The run's data, and what follows from it.

const data = JSON.parse(find("#data").textContent);
const worldObjects = new Map(data.world?.objects.map((thing) => [thing.key, thing]));
const worldLinks = data.world?.links ?? {};
const TRUTH_COLOURS = { right: "#e8ecf3", wrong: "#ffc53d", ignored: "#94a0b4" };

for (const frame of data.frames) {
  frame.nodes.sort((a, b) => b.visible - a.visible || b.unknown - a.unknown || b.score - a.score);
  frame.byId = new Map(frame.nodes.map((node) => [node.id, node]));
  frame.mainEdges = unpacked(frame, frame.keyEdges);
  if (!data.metrics) frame.truth = null;
  frame.truths = frame.truth?.objects ?? [];
  frame.truths.forEach((truth, index) => Object.assign(truth, {
    key: `t${frame.number + 1}.${index}`,
    colour: TRUTH_COLOURS[truth.outcome],
    counterpart: frame.byId.get(truth.other),
  }));
  frame.byKey = new Map([...frame.nodes, ...frame.truths].map((thing) => [thing.key, thing]));
  for (const node of frame.nodes) {
    const verdict = frame.truth?.nodes[node.id];
    if (verdict) Object.assign(node, verdict, { counterpart: frame.truths[verdict.other] });
  }
}

function unpacked(frame, { kinds, numbers }, node = null) {
  const edges = [];
  for (let place = 0; place < numbers.length; place += 4) {
    if (node && numbers[place] !== node.id && numbers[place + 2] !== node.id) continue;
    const [subject, kind, object, score] = numbers.slice(place, place + 4);
    edges.push({ ...kinds[kind], subject: frame.byId.get(subject), object: frame.byId.get(object), score: score / 100 });
  }
  return edges;
}

const isTruth = (thing) => thing.id === undefined;
const isShown = (thing) => thing && (thing.visible || isTruth(thing));
const otherEnd = (edge, node) => (edge.subject === node ? edge.object : edge.subject);

function nearestFrame(number, frames = data.frames) {
  return frames.reduce((best, frame) => (Math.abs(frame.number - number) < Math.abs(best.number - number) ? frame : best));
}

// An object of the world may have been several nodes in turn, and all of them are the same thing.
function keysOf(key) {
  const inWorld = Object.hasOwn(worldLinks, key) ? worldLinks[key] : key;
  return [...new Set([key, inWorld, ...Object.keys(worldLinks).filter((other) => worldLinks[other] === inWorld)])];
}

function thingIn(frame, keys) {
  const things = keys.flatMap((key) => frame.byKey.get(key) ?? []);
  return things.find((thing) => thing.visible) ?? things[0];
}

// All that a frame says of an object, or null if the report has no such object.
function study(frame, key) {
  if (!key) return null;
  const keys = keysOf(key);
  const here = thingIn(frame, keys);
  const inWorld = keys.map((one) => worldObjects.get(one)).find(Boolean);
  const lives = keys.filter((one) => Object.hasOwn(data.lives, one)).map((one) => data.lives[one]);
  const shownIn = data.frames.filter((other) => isShown(thingIn(other, keys)));
  const thing = here ?? (shownIn.length ? thingIn(nearestFrame(frame.number, shownIn), keys) : inWorld ?? livedAs(key));
  if (!thing) return null;

  const node = frame.nodes.includes(here) ? here : null;
  const rank = (edge) => 4 * edge.isStatement + 2 * (edge.basis === "metric") + (edge.subject === node) + edge.score / 2;
  const edges = node ? unpacked(frame, frame.edges, node).sort((a, b) => rank(b) - rank(a)) : [];
  const trueRelations = (frame.truth?.relations ?? [])
    .filter(({ subject, object }) => [subject, object].some((end) => frame.truths[end] === here));
  const lit = [
    here?.counterpart,
    ...edges.map((edge) => otherEnd(edge, node)),
    ...trueRelations.flatMap(({ subject, object }) => [frame.truths[subject], frame.truths[object]]),
  ].filter(Boolean).flatMap((other) => [other.key, worldLinks[other.key]]);
  const carried = [...worldObjects.values()].filter((other) => inWorld && other.on === inWorld.key);
  return {
    keys, thing, here, node, inWorld, carried, lives, shownIn, edges, trueRelations,
    lit: new Set([...keys, ...lit, inWorld?.on, inWorld?.partOf, ...carried.map((other) => other.key)]),
  };
}

// A tracked object under the name that it had at a frame, which need not hold it.
function livedAs(key, number = Infinity) {
  if (!Object.hasOwn(data.lives, key)) return null;
  const { events, colour } = data.lives[key];
  const [, , label] = events.findLast(([at]) => at <= number) ?? events[0];
  return { key, colour, name: `${label} #${key.split(".")[1]}` };
}
