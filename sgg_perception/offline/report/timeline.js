// Charts over every frame of the run.

// A series has a value for each span of frames from `first` on. `gaps` are spans to mark below it.
// Returns a function that moves the chart's cursor to a frame.
function drawTimeline(target, series, onPick, ceiling = roundedUp(series)) {
  const [width, height] = [widthOf(target), 62];
  sized(target, width, height);
  const { frameCount, timeline: { span } } = data;
  const [left, top, bottom] = [34, 8, height - 20];
  const x = (number) => left + (Math.min(number, frameCount) / frameCount) * (width - left);
  const y = (value) => bottom - (value / (ceiling || 1)) * (bottom - top);

  target.replaceChildren(
    ...[...new Set([0, ceiling])].flatMap((level) => [
      svg("line", { class: "grid", x1: left, x2: width, y1: y(level), y2: y(level) }),
      svg("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, brief(level)),
    ]),
    svg("text", { x: left, y: height - 2 }, "frame 1"),
    svg("text", { x: width, y: height - 2, "text-anchor": "end" }, spelt(frameCount)),
  );
  for (const { colour, values, first = 0, gaps = [] } of series) {
    const start = (index) => x((first + index) * span);
    const curve = `M${start(0)} ${bottom}${values.map((value, index) => `V${y(value)}H${start(index + 1)}`).join("")}`;
    target.append(svg(
      "g", { style: `color: ${colour}` },
      svg("path", { class: "area", d: `${curve}V${bottom}Z` }),
      svg("path", { class: "curve", d: curve }),
      svg("path", { class: "gap", d: gaps.map((index) => `M${start(index)} ${bottom + 3}H${start(index + 1)}`).join("") }),
    ));
  }

  const cursor = svg("line", { class: "cursor", y1: top - 4, y2: bottom + 3 });
  target.append(cursor);
  const pick = (event) => onPick(((event.clientX - target.getBoundingClientRect().left - left) / (width - left)) * frameCount - 0.5);
  // A finger that lands on the chart may be about to scroll, so it must tap or slide sideways.
  let landedAt = 0;
  target.onclick = pick;
  target.onpointerdown = (event) => { landedAt = event; };
  target.onpointermove = (event) => {
    const [across, down] = [event.clientX - landedAt.clientX, event.clientY - landedAt.clientY].map(Math.abs);
    if (event.buttons && (event.pointerType === "mouse" || across > Math.max(2 * down, 12))) pick(event);
  };
  return (number) => filled(cursor, { x1: x(number + 0.5), x2: x(number + 0.5) }, []);
}

function roundedUp(series) {
  const highest = Math.max(...series.flatMap(({ values }) => values));
  const step = 10 ** Math.floor(Math.log10(highest));
  return highest && Math.ceil(highest / step) * step;
}

// Returns a function that moves all their cursors.
function drawRunTimelines() {
  const columns = ["known", "unknown", "latency", "missed", "false"];
  const charts = [["#counts", ["known", "unknown"]], ["#mistakes", ["missed", "false"]], ["#latency", ["latency"]]];
  const cursors = charts.map(([figure, names]) => {
    const series = names.map((name) => ({
      colour: `var(--${name})`, values: data.timeline.peaks.map((peak) => peak[columns.indexOf(name)]),
    }));
    find(`${figure} figcaption`).replaceChildren(
      find(`${figure} figcaption`).firstChild,
      ...(names.length > 1 ? names.map((name) => html("span", { class: name }, `● ${name}`)) : []),
    );
    return drawTimeline(find(`${figure} svg`), series, (number) => go(nearestFrame(number)));
  });
  return (number) => cursors.forEach((move) => move(number));
}
