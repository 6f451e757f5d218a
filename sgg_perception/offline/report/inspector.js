// All that is known of the pinned object.

// It outlasts each redrawing, or a finger that slides along it would lose it.
const lifeChart = html("figure", { id: "life" }, html("figcaption"), svg("svg"));
const [pinHeading, pinDetails] = [html("div"), html("div")];
find("#inspector").append(pinHeading, lifeChart, pinDetails);
let lifeCursor = { of: "", move: null };

function showInspector(frame, pin) {
  lifeChart.hidden = !pin?.lives.length || data.frameCount < 2;
  if (!pin) {
    const keys = [["← →", "step"], ["Space", "play"], ["N P", "pin the next or previous object"], ["Esc", "unpin"]];
    pinHeading.replaceChildren(
      html("p", { class: "note" }, "Choose an object anywhere to pin it, and to see its relations and its history."),
      html("p", { class: "note keys" }, ...keys.map(([key, action]) => html("span", {}, html("kbd", {}, key), action))),
    );
    pinDetails.replaceChildren();
    return;
  }
  const { thing } = pin;
  pinHeading.replaceChildren(
    html(
      "div", { class: "heading" },
      html("h2", {}, html("span", { id: "pinned", style: `color: ${thing.colour}` }, thing.name), html("small", {}, ...presence(frame, pin))),
      button({ id: "unpin", title: "Esc" }, () => go(frame, null), "Unpin"),
    ),
    ...paragraphs([pin.here?.outcome && verdict(pin.here), ...pin.trueRelations.map((relation) => trueRelation(frame, relation))]),
  );
  pinDetails.replaceChildren(...ownRelations(pin), ...facts(pin), ...lifeEvents(pin));
  if (!lifeChart.hidden) showLife(frame, pin);
}

const paragraphs = (lines) => lines.filter(Boolean).map((parts) => html("p", {}, ...parts));

function presence(frame, { here, node, shownIn, keys }) {
  if (node?.visible) return [`in view, ${percent(node.score)} confident`];
  if (here && !node) return [`annotated, as ${here.isKnown ? "a known class" : "an object of no known class"}`];
  const state = node ? "remembered, out of view" : "not in this frame";
  return shownIn.length ? [`${state}; see `, frameLink(nearestFrame(frame.number, shownIn).number, keys[0])] : [state];
}

function facts({ node, inWorld, carried }) {
  const lines = [];
  if (node?.like) lines.push([`It is most like the class ${node.like}.`]);
  if (node?.position) {
    const size = node.size ? `, and measures ${metres(node.size, " × ")} m` : "";
    lines.push([`It is at (${metres(node.position)}) in ${node.positionFrame}${size}.`]);
  }
  if (inWorld) {
    const support = worldObjects.get(inWorld.partOf ?? inWorld.on);
    lines.push([
      "The world has it as ", chip(inWorld), ` at (${metres(inWorld.position)}), ${metres(inWorld.size, " × ")} m`,
      ...(support ? [inWorld.partOf ? ", as part of " : inWorld.inside ? ", in " : ", on ", chip(support)] : []),
      ...(carried.length ? [", under ", ...carried.map(chip)] : []),
    ]);
  }
  return lines.length ? [html("h3", {}, "Facts"), ...paragraphs(lines)] : [];
}

// Each relation once: an edge that only says another from the other side is folded into that one.
function ownRelations({ node, edges }) {
  if (!node) return [];
  const said = new Set(edges.filter((edge) => edge.subject === node).map((edge) => JSON.stringify([edge.converse, edge.object.id, edge.basis])));
  const distinct = edges.filter((edge) => edge.subject === node || !said.has(JSON.stringify([edge.predicate, edge.subject.id, edge.basis])));
  const lines = grouped(distinct, (edge) => JSON.stringify([edge.subject === node, edge.predicate, edge.source, edge.basis])).map((group) => {
    const [{ subject, predicate, source, basis }] = group;
    const origin = source === "model" ? "model" : basis === "metric" ? "in 3D" : "in the image";
    const others = group.map((edge) => filled(chip(otherEnd(edge, node)), { title: `score ${percent(edge.score)}` }, []));
    const phrase = subject === node ? `this ${words(predicate)}\u00a0…` : `…\u00a0${words(predicate)} this`;
    return row([[html("b", {}, phrase), html("small", {}, origin)], others]);
  });
  const folded = edges.length > distinct.length ? `${counted(edges.length, "edge")} with their converses` : "";
  return [html("h3", {}, counted(distinct.length, "relation"), html("small", {}, folded)), html("table", { id: "own", class: "groups" }, ...lines)];
}

function lifeEvents({ lives, keys }) {
  const events = lives.flatMap((life) => life.events).sort(([a], [b]) => a - b);
  const lines = events.map(([number, kind, label]) => (
    html("li", {}, frameLink(number, keys[0]), kind === "renamed" || kind === "appeared" ? ` ${kind} as ${label}` : ` ${EVENT_WORDS[kind]}`)));
  return lines.length ? [html("h3", {}, "History"), html("ul", { id: "history" }, ...lines)] : [];
}

function showLife(frame, { lives, keys }) {
  const view = `${keys[0]} ${innerWidth}`;
  if (lifeCursor.of !== view) {
    const series = lives.map((life) => ({ colour: life.colour, values: life.confidence, first: life.firstSpan, gaps: life.remembered }));
    const seen = lives.reduce((sum, life) => sum + life.frames, 0);
    lifeChart.firstChild.replaceChildren(
      `Confidence, %; in view in ${counted(seen, "frame")}`,
      lives.some((life) => life.remembered.length) ? html("span", {}, "▬ remembered") : "",
    );
    lifeCursor = { of: view, move: drawTimeline(lifeChart.lastChild, series, (number) => go(nearestFrame(number)), 100) };
  }
  lifeCursor.move(frame.number);
}
