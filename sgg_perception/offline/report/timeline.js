// A chart over every frame of the run. Returns a function that moves its cursor to a frame.

function drawTimeline(target, series, frameCount, span, onPick) {
  const { width, height } = target.getBoundingClientRect();
  const [left, top, bottom] = [34, 8, height - 18];
  const highest = Math.max(...series.flatMap(({ values }) => values), 1e-3);
  const step = 10 ** Math.floor(Math.log10(highest));
  const ceiling = Math.ceil(highest / step) * step;
  const x = (number) => left + (Math.min(number, frameCount) / frameCount) * (width - left);
  const y = (value) => bottom - (value / ceiling) * (bottom - top);

  target.replaceChildren();
  for (const level of highest > 1e-3 ? [0, ceiling] : [0]) {
    const label = `${Number(level.toPrecision(3))}`;
    target.append(
      svg("line", { class: "grid", x1: left, x2: width, y1: y(level), y2: y(level) }),
      svg("text", { x: left - 6, y: y(level) + 4, "text-anchor": "end" }, label),
    );
  }
  target.append(
    svg("text", { x: left, y: height - 3 }, "frame 1"),
    svg("text", { x: width, y: height - 3, "text-anchor": "end" }, frameCount.toLocaleString("en")),
  );
  for (const { name, values } of series) {
    const steps = values.map((value, index) => `V${y(value)}H${x((index + 1) * span)}`).join("");
    const curve = `M${left} ${y(values[0])}${steps}`;
    target.append(
      svg("path", { class: `area ${name}`, d: `${curve}V${bottom}H${left}Z` }),
      svg("path", { class: `curve ${name}`, d: curve }),
    );
  }

  const cursor = svg("line", { class: "cursor", y1: top - 4, y2: bottom + 3 });
  target.append(cursor);
  target.onpointerdown = target.onpointermove = (event) => {
    const offset = event.clientX - target.getBoundingClientRect().left - left;
    if (event.buttons) onPick((offset / (width - left)) * frameCount - 0.5);
  };
  return (number) => filled(cursor, { x1: x(number + 0.5), x2: x(number + 0.5) }, []);
}
