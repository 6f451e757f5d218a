// The frame's objects, relations and events.

const EVENT_WORDS = {
  appeared: "appeared",
  renamed: "was renamed",
  gone: "is gone from its place",
  lost: "was lost",
  relation_added: "began",
  relation_removed: "ended",
};
const MOST_EVENTS = 200;
const allEvents = Object.entries(data.lives)
  .flatMap(([key, life]) => life.events.map(([number, kind]) => ({ key, number, kind })))
  .sort((a, b) => b.number - a.number);

function showLists(frame) {
  const placed = frame.nodes.find((node) => node.position);
  find("#objects").replaceChildren(
    row(["object", "confidence", placed ? `metres in ${placed.positionFrame}` : "box, pixels"], {}, "th"),
    ...frame.nodes.map((node) => {
      const where = placed ? metres(node.position ?? []) : node.box.map(Math.round).join(", ");
      const what = [chip(node), node.visible ? "" : html("small", {}, "remembered")];
      return row([what, percent(node.score), where]);
    }),
  );
  find("#relations").replaceChildren(
    row(["relation", "score", "from"], {}, "th"),
    ...frame.mainEdges.map(({ subject, predicate, object, score, source, basis }) => (
      row([[chip(subject), ` ${words(predicate)} `, chip(object)], percent(score), `${source}, ${basis}`]))),
  );
}

// What has happened since the frame before this one in the report, the latest first.
function showEvents(frame) {
  const since = data.frames[data.frames.indexOf(frame) - 1]?.number ?? -1;
  const lines = allEvents.filter(({ number }) => number > since && number <= frame.number).slice(0, MOST_EVENTS)
    .map(({ key, number, kind }) => html(
      "li", {}, chip(livedAs(key, number)), ` ${EVENT_WORDS[kind]}`,
      number < frame.number ? html("small", {}, `frame ${spelt(number + 1)}`) : "",
    ));
  const named = (id) => frame.byId.get(id) ?? livedAs(`${frame.epoch}.${id}`, frame.number);
  for (const [kind, subject, predicate, object] of frame.relationEvents) {
    lines.push(html("li", {}, chip(named(subject)), ` ${words(predicate)} `, chip(named(object)), ` ${EVENT_WORDS[kind]}`));
  }
  find("#events small").textContent = since < frame.number - 1 ? `since frame ${spelt(since + 1)}` : "";
  find("#events ul").replaceChildren(...(lines.length ? lines : [html("li", { class: "note" }, "Nothing has changed.")]));
}
