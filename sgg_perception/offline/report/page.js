const data = JSON.parse(find("#data").textContent);
let current = 0;
let player = null;
let moveCursors = [];

function showFrame(index) {
  current = clamp(index, 0, data.frames.length - 1);
  const frame = data.frames[current];
  find("#slider").value = current;
  find("#previous").disabled = current === 0;
  find("#next").disabled = current === data.frames.length - 1;
  const when = frame.seconds === null ? "" : `, ${frame.seconds.toFixed(2)} s`;
  find("#place").title = `${frame.source}, stamp ${frame.stamp} ns`;
  find("#place").replaceChildren(
    `Frame ${(frame.number + 1).toLocaleString("en")}${when}`,
    html("small", {}, frame.source),
  );
  showPhoto(frame);
  drawDiagram(find("#diagram"), frame);
  showLists(frame);
  for (const move of moveCursors) move(frame.number);
}

function showNearest(number) {
  const gaps = data.frames.map((frame) => Math.abs(frame.number - number));
  showFrame(gaps.indexOf(Math.min(...gaps)));
}

function showPhoto(frame) {
  find("#photo img").src = frame.picture;
  const targets = frame.nodes
    .filter((node) => node.visible)
    .map(({ id, box: [x, y, x1, y1] }) => ({ x, y, width: x1 - x, height: y1 - y, "data-ids": id }))
    .sort((a, b) => b.width * b.height - a.width * a.height);
  find("#photo svg").setAttribute("viewBox", `0 0 ${frame.size.join(" ")}`);
  find("#photo svg").replaceChildren(...targets.map((box) => svg("rect", box)), svg("path"));
}

function showLists(frame) {
  const nodes = new Map(frame.nodes.map((node) => [node.id, node]));
  const name = (node) => html("span", { style: `color: ${node.colour}` }, node.name);
  const placed = frame.nodes.find((node) => node.position);
  const ranked = [...frame.nodes].sort(
    (a, b) => b.visible - a.visible || b.unknown - a.unknown || b.score - a.score,
  );
  find("#objects").replaceChildren(
    row(["object", "confidence", placed ? `metres in ${placed.positionFrame}` : "box, pixels"], {}, "th"),
    ...ranked.map((node) => {
      const metres = node.position?.map((value) => value.toFixed(2)).join(", ") ?? "";
      const where = placed ? metres : node.box.map(Math.round).join(", ");
      const what = [name(node), node.visible ? "" : html("small", {}, "remembered")];
      return row([what, percent(node.score), where], { "data-ids": node.id });
    }),
  );
  find("#relations").replaceChildren(
    row(["relation", "score", "from"], {}, "th"),
    ...frame.edges.map(({ subject, predicate, object, score, source, basis }) => {
      const sentence = [name(nodes.get(subject)), ` ${predicate} `, name(nodes.get(object))];
      return row([sentence, percent(score), `${source}, ${basis}`], { "data-ids": `${subject} ${object}` });
    }),
  );
  find("#edge-count").textContent = `${frame.edges.length} of ${counted(frame.allEdges, "edge")}`;
  find("#events").textContent = frame.events;
}

// Pointing at an object or a relation anywhere picks it out everywhere.
function highlight(ids) {
  const frame = data.frames[current];
  const touches = (element) => element.dataset.ids.split(" ").some((id) => ids.includes(id));
  for (const element of document.querySelectorAll("[data-ids]")) {
    element.classList.toggle("dimmed", ids.length > 0 && !touches(element));
  }
  const lit = frame.nodes.filter((node) => node.visible && ids.includes(`${node.id}`));
  const outlines = [[0, 0, ...frame.size], ...lit.map((node) => node.box)]
    .map(([x0, y0, x1, y1]) => `M${x0} ${y0}H${x1}V${y1}H${x0}Z`);
  find("#photo path").setAttribute("d", lit.length === 1 ? outlines.join("") : "");
}

function togglePlay() {
  if (player) {
    player = clearInterval(player);
  } else {
    if (current === data.frames.length - 1) showFrame(0);
    player = setInterval(() => (current < data.frames.length - 1 ? showFrame(current + 1) : togglePlay()), 200);
  }
  find("#play").textContent = player ? "Pause" : "Play";
}

function showTimelines() {
  const { span, peaks } = data.timeline;
  const column = (name, index) => ({ name, values: peaks.map((peak) => peak[index]) });
  moveCursors = [
    ["#counts svg", [column("known", 0), column("unknown", 1)]],
    ["#latency svg", [column("latency", 2)]],
  ].map(([where, series]) => drawTimeline(find(where), series, data.frameCount, span, showNearest));
}

function showOverview() {
  document.title = find("#title").textContent = data.inputs.join(", ");
  const [known, unknown, latency] = data.means;
  const figures = [
    [data.frameCount.toLocaleString("en"), data.frameCount === 1 ? "frame" : "frames", ""],
    [known.toFixed(1), "known objects a frame", "known"],
    [unknown.toFixed(1), "unknown objects a frame", "unknown"],
    [`${latency.toFixed(latency < 20 ? 1 : 0)} ms`, "pipeline time a frame", "latency"],
  ];
  find("#figures").append(...figures.map(([value, meaning, kind]) =>
    html("div", {}, html("dt", {}, meaning), html("dd", { class: kind }, value))));

  const problems = [...data.problems];
  if (data.problemCount > problems.length) problems.push(`and ${data.problemCount - problems.length} more`);
  if (data.interrupted) problems.push("The run was interrupted.");
  find("#problems").hidden = !problems.length;
  find("#problems ul").append(...problems.map((problem) => html("li", {}, problem)));

  find("#counts figcaption").append(...["known", "unknown"].map((kind) => html("span", { class: kind }, `● ${kind}`)));
  find("#timelines").hidden = data.frameCount < 2;
  find("#sampling").hidden = data.frames.length === data.frameCount;
  find("#sampling").textContent =
    `The viewer holds ${data.frames.length} of ${counted(data.frameCount, "frame")}, evenly spaced. `
    + "Everything else covers all of them"
    + (data.timeline.span > 1 ? `; the timelines show the highest value of every ${data.timeline.span} frames.` : ".");

  const settings = Object.entries(data.settings).map(([name, value]) => `${name}=${value}`);
  find("#footer").textContent = `sgg_perception ${data.release}; device: ${data.device}; default settings`
    + (settings.length ? `, except ${settings.join(", ")}` : "");
}

function showGallery() {
  const { gallery, galleryIsCut } = data;
  find("#gallery-note").textContent = !gallery.length ? "none seen"
    : `${galleryIsCut ? "the most confident " : ""}${gallery.length}, each in its most confident view; click one to go there`;
  find("#gallery").append(...gallery.map((item) => {
    const card = html(
      "button", {},
      html("img", { src: item.crop, alt: "" }),
      html("b", {}, html("span", { class: "unknown" }, item.name), percent(item.score)),
      html("small", {}, item.frames > 1 ? `in ${counted(item.frames, "frame")}` : `frame ${item.number + 1}`),
      item.like ? html("small", {}, `most like ${item.like}`) : "",
    );
    card.onclick = () => {
      showNearest(item.number);
      find("#viewer").scrollIntoView({ behavior: "smooth" });
    };
    return card;
  }));
}

function showMetrics() {
  find("#metrics").hidden = !data.metrics;
  find("#metrics p").textContent = data.metrics?.note ?? "";
  for (const { header, rows } of data.metrics?.tables ?? []) {
    const lines = [row(header, {}, "th"), ...rows.map((cells) => row(cells))];
    find("#metrics > div").append(html("table", {}, ...lines));
  }
}

find("#slider").max = data.frames.length - 1;
find("#slider").oninput = (event) => showFrame(Number(event.target.value));
find("#previous").onclick = () => showFrame(current - 1);
find("#next").onclick = () => showFrame(current + 1);
find("#play").onclick = togglePlay;
document.onpointerover = (event) => highlight(event.target.closest("[data-ids]")?.dataset.ids.split(" ") ?? []);
document.onkeydown = (event) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (event.altKey || event.metaKey) return;
  if (step) showFrame(current + step);
  else if (event.key === " " && !event.target.closest("button")) togglePlay();
  else return;
  event.preventDefault();
};
window.onresize = () => {
  showTimelines();
  showFrame(current);
};

showOverview();
showGallery();
showMetrics();
showTimelines();
showFrame(0);
