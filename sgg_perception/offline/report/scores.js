// The scores of the whole run. Each leads to the frames that cost it most.

const ranking = { frames: [], filter: null, shown: 12 };

// A filter is a name, and a test of a fault.
function rankFrames(filter) {
  const annotated = data.frames.filter((frame) => frame.truth);
  const entries = annotated.map((frame) => ({ frame, count: faultsOf(frame).filter(filter?.test ?? Boolean).length }));
  const byScore = (a, b) => a.frame.truth.score - b.frame.truth.score;
  const byCount = (a, b) => b.count - a.count;
  const ranked = filter
    ? entries.filter(({ count }) => count).sort((a, b) => byCount(a, b) || byScore(a, b))
    : entries.sort((a, b) => byScore(a, b) || byCount(a, b));
  Object.assign(ranking, { frames: ranked.map(({ frame }) => frame), filter, shown: 12 });
  const isCut = annotated.length < data.metrics.images;
  find("#ranking h2 small").textContent = (filter ? `${counted(ranked.length, "frame")}, with the most such faults first` : counted(ranked.length, "frame"))
    + (isCut ? `; the report holds ${annotated.length} of ${spelt(data.metrics.images)} annotated frames, among them the worst ${data.worstSize}` : "");
  Object.assign(find("#unfilter"), { hidden: !filter, textContent: `${filter?.name} ✕`, onclick: () => filterRanking(null) });
  showRanking();
}

function filterRanking(filter) {
  rankFrames(filter);
  render();
  find("#ranking").scrollIntoView();
}

function openRanked(frame) {
  const { item } = (ranking.filter && faultsOf(frame).find(ranking.filter.test)) ?? {};
  jump(frame, item ? item.key ?? frame.truths[item.subject].key : null);
}

function showRanking() {
  find("#ranked").replaceChildren(...ranking.frames.slice(0, ranking.shown).map((frame) => {
    const faults = faultsOf(frame).filter(ranking.filter?.test ?? Boolean);
    const counts = grouped(faults, ({ side }) => side).map((own) => html("span", { class: own[0].side }, tally(own[0].side, own.length)));
    const boxes = faults.filter(({ item }) => item.box).map(({ side, item: { box: [x, y, x1, y1] } }) => (
      svg("rect", { class: side, x, y, width: x1 - x, height: y1 - y })));
    return button(
      {}, () => openRanked(frame),
      svg("svg", { viewBox: `0 0 ${frame.size.join(" ")}` }, svg("image", { href: frame.picture, width: frame.size[0], height: frame.size[1] }), ...boxes),
      html("b", {}, html("span", {}, `Frame ${spelt(frame.number + 1)}`), percent(frame.truth.score)),
      html("small", { class: "tally" }, ...(counts.length ? counts : ["no faults"])),
    );
  }));
  Object.assign(find("#more"), {
    hidden: ranking.shown >= ranking.frames.length,
    textContent: `Show more of the ${ranking.frames.length}`,
    onclick: () => { ranking.shown += 48; showRanking(); },
  });
}

const filterLink = (text, filter, attributes = {}) => button({ class: "link", ...attributes }, () => filterRanking(filter), text);

function showCauses() {
  find("#causes").append(...Object.entries(data.metrics.causes).filter(([, causes]) => causes.length).map(([side, causes]) => {
    const total = causes.reduce((sum, [, count]) => sum + count, 0);
    return html(
      "div", { class: side },
      html("h3", {}, SIDES[side], html("small", {}, spelt(total))),
      ...causes.map(([cause, count]) => button(
        { style: `--share: ${percent(count / total)}` },
        () => filterRanking({ name: `${SIDES[side].toLowerCase()}: ${cause}`, test: (fault) => fault.side === side && fault.item.cause === cause }),
        html("b", {}, html("span", {}, cause), spelt(count)), html("small", {}, CAUSES[side][cause]),
      )),
    );
  }));
}

// The faults that lower a figure, or nothing where the report does not know them.
function faultsBehind(figure) {
  const isKnown = ({ item }) => item.isKnown;
  const tests = [
    [/R@/, ({ side }) => side === "relation"],
    [/^unknown recall/, (fault) => fault.side === "missed" && !isKnown(fault)],
    [/^unknown precision/, (fault) => fault.side === "false" && !isKnown(fault)],
    [/^unknown AP/, (fault) => fault.side !== "relation" && !isKnown(fault)],
    [/^unknowns given/, (fault) => fault.side === "false" && isKnown(fault) && fault.item.cause === "wrong class" && !fault.item.counterpart.isKnown],
    [/^known AP/, isKnown],
    [/^overall AP/, ({ side }) => side !== "relation"],
  ];
  return tests.find(([pattern]) => pattern.test(figure))?.[1];
}

function showScores() {
  const { notes, figures, classes, predicates } = data.metrics;
  const share = (value) => (100 * value).toFixed(1);
  const table = (header, rows) => (rows.length ? html("table", {}, row(header, {}, "th"), ...rows) : "");
  const figureRows = (isRelation) => figures.filter(({ name }) => name.includes("R@") === isRelation).map((figure) => {
    const name = figure.name.replace(", graph constraint", "");
    const test = faultsBehind(name);
    const title = test ? filterLink(name, { name, test }) : html("span", {}, name);
    return row([[title, html("small", {}, figure.meaning)], share(figure.share), figure.interval?.map(share).join("–") ?? ""]);
  });
  const breakdown = (header, rows, field) => html("div", { class: "scroll" }, table(header, rows.map(([name, support, value]) => (
    row([filterLink(words(name), { name: words(name), test: ({ item }) => item[field] === name }), spelt(support), share(value)])))));

  find("#notes").textContent = notes.join(" ");
  find("#terms").textContent = [
    "IoU is the area that two boxes share, divided by the area that they cover.",
    "Average precision is the area under the curve of precision against recall.",
    predicates.length ? "A triplet is a subject, a predicate and an object, and each pair counts with its best predicate." : "",
    "An interval holds 95% of the results when the images are resampled.",
  ].join(" ");
  find("#tables").append(
    html("div", {}, table(["Objects", "%", "interval"], figureRows(false))),
    html("div", {}, table(["Relations", "%", "interval"], figureRows(true))),
    breakdown(["Classes", "true objects", "AP50, %"], classes, "class"),
    breakdown(["Predicates", "true relations", "R@50, %"], predicates, "predicate"),
  );
}
