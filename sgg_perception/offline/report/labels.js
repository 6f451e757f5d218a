// Tags and arrows, as the picture, the graph and the plan draw them. A spot is a centre and a size.

function between(from, to) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  return length ? { x: (to.x - from.x) / length, y: (to.y - from.y) / length, length } : { x: 0, y: 1, length };
}

function arrow(from, to) {
  const { x, y } = between(from, to);
  const back = (distance, aside = 0) => [to.x - x * distance - y * aside, to.y - y * distance + x * aside];
  const [x2, y2] = back(8);
  const head = svg("polygon", { points: [back(0), back(9, 4), back(9, -4)].join(" ") });
  return svg("g", { class: "arrow" }, svg("line", { x1: from.x, y1: from.y, x2, y2 }), head);
}

function claimSpot(spots, taken) {
  const clash = (a, b) => Math.abs(a.x - b.x) < (a.w + b.w) / 2 && Math.abs(a.y - b.y) < (a.h + b.h) / 2;
  const spot = spots.find((one) => !taken.some((other) => clash(one, other)));
  if (spot) taken.push(spot);
  return spot;
}

// Tags at the corners of their boxes, the first ones first. One that finds no room is left out,
// and so are all that would cover more than a fair share of the drawing.
function drawTags(wishes, room, taken = []) {
  let spare = 0.12 * room.width * room.height;
  return wishes.flatMap(({ text, box: [x0, y0, x1, y1], attributes }) => {
    if (spare < 0) return [];
    const [w, h] = [textWidth(text) + 10, 18];
    const spots = [y0 - h / 2, y0 + h / 2, y1 + h / 2, y1 - h / 2].flatMap((y) => [x0 + w / 2, x1 - w / 2].map((x) => ({
      x: clamp(x, w / 2, room.width - w / 2), y: clamp(y, h / 2, room.height - h / 2), w: w + 1, h,
    })));
    const spot = claimSpot(spots, taken);
    if (!spot) return [];
    spare -= w * h;
    return svg(
      "g", { ...attributes, class: `tag ${attributes.class}`, transform: `translate(${spot.x} ${spot.y})` },
      svg("rect", { x: -w / 2, y: -h / 2, width: w, height: h, rx: 4 }),
      svg("text", {}, text),
    );
  }).reverse();
}
