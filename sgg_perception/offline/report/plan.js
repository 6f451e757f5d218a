// The world from above, as it is at the end of the run, with the camera of the current frame.

const plan = { zoom: 1, drawn: "" };

const boundsOf = (points) => points.reduce(
  ([x0, y0, x1, y1], [x, y]) => [Math.min(x0, x), Math.min(y0, y), Math.max(x1, x), Math.max(y1, y)],
  [Infinity, Infinity, -Infinity, -Infinity],
);
const worldBounds = data.world && boundsOf([
  ...data.world.objects.flatMap((thing) => thing.footprint),
  ...data.world.surfaces.flatMap((surface) => surface.polygon),
  ...data.world.paths.flat(),
]);

function drawPlan(frame, pin) {
  if (!data.world) return;
  const [x0, y0, x1, y1] = worldBounds;
  const width = widthOf(find("#plan"));
  const room = { width, height: Math.round(clamp((width * (y1 - y0 + 0.6)) / (x1 - x0 + 0.6), 260, 480)) };
  const scale = plan.zoom * Math.min(room.width / (x1 - x0 + 0.6), room.height / (y1 - y0 + 0.6));
  const focus = plan.zoom > 1 && (pin?.inWorld?.position ?? pin?.node?.position ?? lookedAt(frame.camera));
  const centre = focus || [(x0 + x1) / 2, (y0 + y1) / 2];
  const pixel = ([x, y]) => [room.width / 2 + (x - centre[0]) * scale, room.height / 2 - (y - centre[1]) * scale];
  const [ground, moving] = sized(find("#plan"), room.width, room.height).children;

  // A large world takes long to draw, and mostly stays as it is from frame to frame.
  const view = JSON.stringify([scale, centre, room, pin?.inWorld?.key]);
  if (view !== plan.drawn) ground.replaceChildren(...planGrid(pixel, centre, scale, room), ...planContents(pixel, room, pin));
  plan.drawn = view;
  moving.replaceChildren(...(frame.camera ? planCamera(frame.camera, pixel, scale) : []));
  find("#zoom-out").disabled = plan.zoom === 1;
  find("#zoom-in").disabled = scale > 800;
}

function lookedAt(camera) {
  return camera && [camera.at[0] + 1.2 * Math.cos(camera.angles[0]), camera.at[1] + 1.2 * Math.sin(camera.angles[0])];
}

function planGrid(pixel, centre, scale, room) {
  const step = 10 ** Math.max(Math.ceil(Math.log10(30 / scale)), 0);
  const [x, y] = pixel(centre.map((metre) => Math.round(metre / step) * step));
  const count = Math.ceil(Math.max(room.width, room.height) / scale / step / 2);
  const offsets = Array.from({ length: 2 * count + 1 }, (_, index) => (index - count) * step * scale);
  find("#world small").textContent = `${counted(data.world.objects.filter((thing) => !thing.partOf).length, "object")} at the end of the run`;
  find("#world .note").textContent =
    `In ${data.world.frame}, x points right and y up. A square is ${step} m wide. The dot is the camera in this frame.`;
  return [svg("path", { class: "grid", d: offsets.map((by) => `M${x + by} 0V${room.height}M0 ${y + by}H${room.width}`).join("") })];
}

function planContents(pixel, room, pin) {
  const points = (corners) => corners.map(pixel).join(" ");
  const things = data.world.objects
    .map((thing) => ({ thing, box: boundsOf(thing.footprint.map(pixel)) }))
    .filter(({ box: [x0, y0, x1, y1] }) => x1 > 0 && y1 > 0 && x0 < room.width && y0 < room.height)
    .sort((a, b) => areaOf(b) - areaOf(a));
  const marks = ({ key, colour, unknown }) => ({ class: `thing${unknown ? " is-unknown" : ""}`, color: colour, "data-key": key });
  const urgency = ({ thing }) => 4 * (thing === pin?.inWorld) + 2 * !thing.partOf + !thing.unknown;
  const wishes = [...things].sort((a, b) => urgency(b) - urgency(a))
    .map(({ thing, box }) => ({ text: shortened(thing.name), box, attributes: marks(thing) }));
  // Tags keep off the small objects, which they would hide.
  const small = things.slice(-200).filter((each) => areaOf(each) < 900)
    .map(({ box: [x0, y0, x1, y1] }) => ({ x: (x0 + x1) / 2, y: (y0 + y1) / 2, w: x1 - x0 - 1, h: y1 - y0 - 1 }));
  return [
    svg("g", {}, ...data.world.surfaces.map(({ isFloor, polygon }) => svg("polygon", { class: isFloor ? "floor" : "surface", points: points(polygon) }))),
    ...data.world.paths.map((path) => svg("polyline", { class: "path", points: points(path) })),
    ...things.map(({ thing }) => svg("g", marks(thing), svg("polygon", { class: "mask", points: points(thing.footprint) }))),
    ...drawTags(wishes, room, small),
  ];
}

function planCamera({ at, angles: [heading, half] }, pixel, scale) {
  const [x, y] = pixel(at);
  const reach = Math.max(2.5 * scale, 30);
  const [left, right] = [heading + half, heading - half].map((angle) => [x + reach * Math.cos(angle), y - reach * Math.sin(angle)]);
  return [
    svg("path", { class: "view", d: `M${x} ${y}L${left}A${reach} ${reach} 0 0 1 ${right}Z` }),
    svg("circle", { class: "camera", cx: x, cy: y, r: 5 }),
  ];
}
