// The node-and-arrow drawing. Each node starts where its object is in the picture, which makes
// the two easy to compare and keeps the drawing steady from frame to frame.

const DIAGRAM = { margin: 8, nodeHeight: 26, roomEach: 12500, mostNodes: 60 };

function drawDiagram(frame, pin) {
  const target = find("#diagram");
  const { nodeHeight, roomEach, mostNodes } = DIAGRAM;
  const isOwn = (edge) => edge.subject === pin?.node || edge.object === pin?.node;
  const own = grouped(pin?.edges ?? [], (edge) => otherEnd(edge, pin.node)).map(([telling]) => telling);
  const edges = [...frame.mainEdges.filter((edge) => !isOwn(edge)), ...own.filter((edge) => edge.isStatement)];
  const linked = new Set([pin?.node, ...[...frame.mainEdges, ...own].flatMap((edge) => [edge.subject, edge.object])]);
  const nodes = frame.nodes.filter((node, rank) => (node.visible && rank < mostNodes) || linked.has(node));
  const width = widthOf(target);
  // Its height changes in steps, so that what is below it does not jitter from frame to frame.
  const room = { width, height: Math.max(Math.ceil((nodes.length * roomEach) / width / 120) * 120, 360) };
  sized(target, room.width, room.height).replaceChildren();
  find("#edge-count").textContent =
    `${counted(frame.nodes.length, "node")} and ${counted(frame.edges.numbers.length / 4, "edge")}`;
  if (!nodes.length) {
    target.append(svg("text", { class: "empty", x: width / 2, y: room.height / 2 }, "Nothing seen"));
    return;
  }

  const [across, down] = [0, 1].map((axis) => stretched(nodes, axis, frame.size[axis]));
  const cards = new Map(nodes.map((node) => {
    const name = shortened(node.name);
    const w = textWidth(name) + 22;
    const kinds = `node${node.unknown ? " is-unknown" : ""}${node.visible ? "" : " remembered"}`;
    const group = svg(
      "g", { class: kinds, color: node.colour, "data-key": node.key },
      svg("rect", { x: -w / 2, y: -nodeHeight / 2, width: w, height: nodeHeight, rx: nodeHeight / 2 }),
      svg("text", {}, name),
    );
    return [node, { group, w, h: nodeHeight, x: across(node) * room.width, y: down(node) * room.height }];
  }));
  const linkOf = (edge) => ({
    edge, w: textWidth(edge.predicate) + 4, from: cards.get(edge.subject), to: cards.get(edge.object),
  });
  const links = edges.map(linkOf);

  spread([...cards.values()], links, room);
  const taken = [...cards.values()];
  const drawn = links.map((link) => drawLink(link, taken, true));
  const minor = own.filter((edge) => !edge.isStatement).map((edge) => drawLink(linkOf(edge), taken, false));
  target.append(
    ...[...minor, ...drawn].map(([arrow]) => arrow),
    ...[...minor, ...drawn].map(([, word]) => word),
    ...[...cards.values()].map(({ group, x, y }) => filled(group, { transform: `translate(${x} ${y})` }, [])),
  );
}

// Gives a node's place along one axis in 0-1, with huddled objects spread over the whole drawing.
function stretched(nodes, axis, size) {
  const centre = ({ box }) => clamp((box[axis] + box[axis + 2]) / 2 / size, 0, 1);
  const [low, high] = [Math.min(...nodes.map(centre)), Math.max(...nodes.map(centre))];
  return (node) => 0.5 + (centre(node) - (low + high) / 2) * Math.min(0.76 / (high - low), 2.5);
}

// Pushes cards apart until none overlap, no arrow runs under a card, and each has room for its word.
function spread(cards, links, room) {
  const shift = (card, x, y) => { card.x += x; card.y += y; };
  const rounds = 160;
  for (let round = 0; round < rounds; round++) {
    // The last rounds only part overlapping cards, which matters most.
    for (const { from, to, w } of round < rounds - 40 ? links : []) {
      const { x, y, length } = between(from, to);
      const lack = rim(from, x, y) + rim(to, x, y) + Math.abs(x) * w + 54 - length;
      if (lack > 0) {
        shift(from, (-x * lack) / 4, (-y * lack) / 4);
        shift(to, (x * lack) / 4, (y * lack) / 4);
      }
      for (const card of cards) {
        const along = (card.x - from.x) * x + (card.y - from.y) * y;
        const aside = (card.y - from.y) * x - (card.x - from.x) * y;
        const overlap = (Math.abs(y) * card.w + Math.abs(x) * card.h) / 2 + 12 - Math.abs(aside);
        if (card === from || card === to || along < 0 || along > length || overlap < 0) continue;
        const push = ((aside < 0 ? -1 : 1) * overlap) / 6;
        shift(card, -y * push, x * push);
        shift(from, (y * push) / 2, (-x * push) / 2);
      }
    }
    cards.forEach((a, index) => {
      for (const b of cards.slice(index + 1)) {
        const lackX = (a.w + b.w) / 2 + 14 - Math.abs(a.x - b.x);
        const lackY = a.h + 14 - Math.abs(a.y - b.y);
        if (lackX <= 0 || lackY <= 0) continue;
        const [x, y] = lackX < lackY ? [a.x < b.x ? lackX : -lackX, 0] : [0, a.y < b.y ? lackY : -lackY];
        shift(a, -x / 2, -y / 2);
        shift(b, x / 2, y / 2);
      }
    });
    for (const card of cards) {
      card.x = clamp(card.x, DIAGRAM.margin + card.w / 2, room.width - DIAGRAM.margin - card.w / 2);
      card.y = clamp(card.y, DIAGRAM.margin + card.h / 2, room.height - DIAGRAM.margin - card.h / 2);
    }
  }
}

// How far it is from a card's centre to just outside it, in a direction.
function rim(card, x, y) {
  return Math.min(card.w / 2 / Math.abs(x), card.h / 2 / Math.abs(y)) + 3;
}

// Returns the arrow and its word. A minor relation goes without the word where there is no room.
function drawLink({ edge, w, from, to }, taken, isMain) {
  const { x, y, length } = between(from, to);
  const at = (distance) => ({ x: from.x + x * distance, y: from.y + y * distance });
  const [start, end] = [rim(from, x, y), length - rim(to, x, y)];
  const marks = { "data-ends": `${edge.subject.key} ${edge.object.key}` };
  const spots = [0.5, 0.35, 0.65, 0.22, 0.78].map((share) => ({ ...at(start + share * (end - 8 - start)), w, h: 16 }));
  const spot = claimSpot(spots, taken) ?? (isMain ? spots[0] : null);
  return [
    filled(arrow(at(start), at(end)), { ...marks, class: isMain ? "arrow" : "arrow minor" }, []),
    spot ? svg("text", { ...marks, class: `predicate${isMain ? "" : " minor"}`, x: spot.x, y: spot.y }, words(edge.predicate)) : "",
  ];
}
