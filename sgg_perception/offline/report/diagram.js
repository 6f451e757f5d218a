// The node-and-arrow drawing. Each node starts where its object is in the picture, which makes
// the two easy to compare and keeps the drawing steady from frame to frame.

const DIAGRAM = { width: 680, height: 510, margin: 14, nodeHeight: 28, longestName: 26 };

function drawDiagram(target, frame) {
  const { width, height, nodeHeight, longestName } = DIAGRAM;
  const linked = new Set(frame.edges.flatMap((edge) => [edge.subject, edge.object]));
  const nodes = frame.nodes.filter((node) => node.visible || linked.has(node.id));
  const zoom = Math.max(1, Math.sqrt(nodes.length / 22));
  const room = { width: width * zoom, height: height * zoom };
  target.setAttribute("viewBox", `0 0 ${room.width} ${room.height}`);
  target.replaceChildren();
  if (!nodes.length) {
    target.append(svg("text", { class: "empty", x: width / 2, y: height / 2 }, "Nothing seen"));
    return;
  }

  const [across, down] = [0, 1].map((axis) => stretched(nodes, axis, frame.size[axis]));
  const cards = new Map(nodes.map((node) => {
    const name = node.name.length > longestName ? `${node.name.slice(0, longestName - 1)}…` : node.name;
    const kinds = `node${node.unknown ? " is-unknown" : ""}${node.visible ? "" : " remembered"}`;
    const text = svg("text", {}, name);
    const group = svg("g", { class: kinds, color: node.colour, "data-ids": node.id }, text);
    target.append(group);
    const w = text.getComputedTextLength() + 24;
    group.prepend(svg("rect", { x: -w / 2, y: -nodeHeight / 2, width: w, height: nodeHeight, rx: 14 }));
    return [node.id, { group, w, h: nodeHeight, x: across(node) * room.width, y: down(node) * room.height }];
  }));
  const links = frame.edges.map((edge) => {
    const text = svg("text", { class: "predicate" }, edge.predicate.replaceAll("_", " "));
    target.prepend(text);
    const w = text.getComputedTextLength() + 6;
    return { edge, text, w, from: cards.get(edge.subject), to: cards.get(edge.object) };
  });

  spread([...cards.values()], links, room);
  for (const { group, x, y } of cards.values()) group.setAttribute("transform", `translate(${x} ${y})`);
  const taken = [...cards.values()];
  for (const link of links) drawLink(target, link, taken);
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

function between(from, to) {
  const length = Math.hypot(to.x - from.x, to.y - from.y);
  return length ? { x: (to.x - from.x) / length, y: (to.y - from.y) / length, length } : { x: 0, y: 1, length };
}

// How far it is from a card's centre to just outside it, in a direction.
function rim(card, x, y) {
  return Math.min(card.w / 2 / Math.abs(x), card.h / 2 / Math.abs(y)) + 3;
}

function drawLink(target, { edge, text, w, from, to }, taken) {
  const { x, y, length } = between(from, to);
  const at = (distance, aside = 0) => [from.x + x * distance - y * aside, from.y + y * distance + x * aside];
  const [start, end] = [rim(from, x, y), length - rim(to, x, y)];
  const [[x1, y1], [x2, y2]] = [at(start), at(end - 8)];
  const ids = `${edge.subject} ${edge.object}`;
  const head = svg("polygon", { points: [at(end), at(end - 9, 4), at(end - 9, -4)].join(" ") });
  target.prepend(svg("g", { "data-ids": ids }, svg("line", { x1, y1, x2, y2 }), head));

  const spots = [0.5, 0.35, 0.65, 0.22, 0.78].map((share) => {
    const [x, y] = at(start + share * (end - 8 - start));
    return { x, y, w, h: 16 };
  });
  const clash = (a, b) => Math.abs(a.x - b.x) < (a.w + b.w) / 2 && Math.abs(a.y - b.y) < (a.h + b.h) / 2;
  const spot = spots.find((one) => !taken.some((other) => clash(one, other))) ?? spots[0];
  taken.push(spot);
  filled(text, { x: spot.x, y: spot.y, "data-ids": ids }, []);
}
