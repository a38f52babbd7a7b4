// The maze, the cards and the chat, as the viewer draws them. In the maze a square is one unit.

import { h, svg } from "./dom.js";

const SUITS = { S: ["♠", "spades"], H: ["♥", "hearts"], D: ["♦", "diamonds"], C: ["♣", "clubs"] };
const RANKS = { A: "ace", J: "jack", Q: "queen", K: "king" };
const TINTS = ["#e5ecf5", "#f8f1de", "#e2f1e6", "#f3e7f3", "#f4f4f4", "#fbe6e0"];
const RAMPS = [
  [
    [255, 255, 255],
    [176, 215, 240],
    [66, 155, 213],
    [0, 90, 155],
    [6, 30, 72],
  ],
  [
    [255, 255, 255],
    [253, 214, 160],
    [243, 142, 46],
    [184, 72, 0],
    [78, 24, 4],
  ],
];
const RECENT_STEPS = 12;

function face(name) {
  const [sign, suit] = SUITS[name.at(-1)] ?? [name.at(-1), name.at(-1)];
  const rank = name.slice(0, -1);
  // The variation selector keeps phones from drawing a suit as an emoji.
  return {
    rank,
    sign: `${sign}\uFE0E`,
    red: "HD".includes(name.at(-1)),
    words: `${RANKS[rank] ?? rank} of ${suit}`,
  };
}

export function cardWords(name) {
  return face(name).words;
}

/** A playing card for a panel, or with no name an empty place for one. */
export function card(name, wanted = []) {
  if (!name) return h("span.card.empty");
  const { rank, sign, red, words } = face(name);
  const kind = `span.card${red ? ".red" : ""}${wanted.includes(name) ? ".wanted" : ""}`;
  return h(kind, { role: "img", "aria-label": words }, h("b", {}, rank), sign);
}

export function hand(cards, size, wanted) {
  return Array.from({ length: size }, (_, at) => card(cards[at], wanted));
}

/** A player's sign: a blue disc or an orange square. */
export function token(seat) {
  return h(`span.token.seat${seat}`, { "aria-hidden": "true" });
}

export function chatLine([seat, text, gloss], names) {
  const bubble = h(
    "p",
    { dir: "auto" },
    h("span.who", {}, `${names[seat]}: `),
    text,
    gloss && h("small", {}, gloss),
  );
  return h(`div.line.seat${seat}`, {}, token(seat), bubble);
}

function pile([[row, column], names], wanted, crowded) {
  const top = names.find((name) => wanted.includes(name)) ?? names.at(-1);
  const plate = (kind, shift = 0) =>
    svg("rect", {
      class: kind,
      x: -0.38 - shift,
      y: -0.48 - shift,
      width: 0.76,
      height: 0.96,
      rx: 0.12,
    });
  const place = `translate(${column + (crowded ? 0.72 : 0.5)} ${row + (crowded ? 0.3 : 0.5)})`;
  if (!top) return svg("g", { transform: `${place} scale(0.68)` }, plate("back"));
  const { rank, sign, red } = face(top);
  return svg(
    "g",
    { transform: place, class: red ? "pile red" : "pile" },
    names.length > 1 && plate("face", 0.1),
    plate(wanted.includes(top) ? "face wanted" : "face"),
    svg("text", { y: -0.07 }, rank),
    svg("text", { y: 0.37, class: "suit" }, sign),
  );
}

const cells = (squares) => squares.map(([row, column]) => `M${column} ${row}h1v1h-1z`).join("");
const centres = (squares) =>
  squares.map(([row, column]) => `${column + 0.5},${row + 0.5}`).join(" ");

function walls(rows) {
  const isWall = (row, column) => rows[row]?.[column] === "-";
  let path = "";
  rows.forEach((text, row) => {
    for (let column = 0; column < text.length; column++) {
      if (!isWall(row, column)) continue;
      const [right, below] = [isWall(row, column + 1), isWall(row + 1, column)];
      const start = `M${column + 0.5} ${row + 0.5}`;
      if (right && below && isWall(row + 1, column + 1)) path += `${start}h1v1h-1z`;
      else path += `${start}h${right ? 1 : 0}${start}v${below ? 1 : 0}`;
    }
  });
  return svg("path", { class: "walls", d: path });
}

function groups(board, keyOf) {
  const found = new Map();
  board.squares.forEach((square, at) => {
    const key = keyOf(board.regions?.[at] ?? at);
    if (!found.has(key)) found.set(key, []);
    found.get(key).push(square);
  });
  return [...found];
}

/** Regions are tinted, outlined and numbered, so that they differ by more than hue. */
function regions(board) {
  return groups(board, (place) => place).map(([place, squares]) => {
    const inside = new Set(squares.map(String));
    const edges = squares.map(
      ([row, column]) =>
        (inside.has(`${row + 1},${column}`) ? "" : `M${column} ${row + 1}h1`) +
        (inside.has(`${row},${column + 1}`) ? "" : `M${column + 1} ${row}v1`) +
        (inside.has(`${row - 1},${column}`) ? "" : `M${column} ${row}h1`) +
        (inside.has(`${row},${column - 1}`) ? "" : `M${column} ${row}v1`),
    );
    const [row, column] = squares[0];
    return [
      svg("path", { d: cells(squares), fill: TINTS[place % TINTS.length] }),
      svg("path", { d: edges.join(""), class: "border" }),
      svg("text", { class: "region", x: column + 0.1, y: row + 0.48 }, String(place)),
    ];
  });
}

function frame(board, label, ...children) {
  const viewBox = `0 0 ${board.rows[0].length} ${board.rows.length}`;
  return svg("svg", { class: "maze", viewBox, role: "img", "aria-label": label }, children);
}

/** A belief, from each place's level (0 to 255) on the viewer's logarithmic scale. */
export function heatMap(board, [caption, seat, levels]) {
  const patches = groups(board, (place) => levels[place]).map(([level, squares]) => {
    const at = Math.min(Math.floor(level / 64), 3);
    const [low, high] = RAMPS[seat].slice(at);
    const colour = low.map((part, index) =>
      Math.round(part + (high[index] - part) * (level / 64 - at)),
    );
    return svg("path", {
      d: cells(squares),
      fill: `rgb(${colour})`,
      "shape-rendering": "crispEdges",
    });
  });
  return h(
    "figure",
    {},
    frame(board, caption, patches, walls(board.rows)),
    h("figcaption", {}, caption),
  );
}

export class Maze {
  #layers = { below: svg("g"), above: svg("g") };
  #tokens = [
    svg("circle", { class: "player seat0", r: 0.42 }),
    svg("rect", { class: "player seat1", x: -0.38, y: -0.38, width: 0.76, height: 0.76, rx: 0.15 }),
  ];

  /** `onSquare` is called with the row and column of each click. */
  constructor(board, onSquare) {
    const dots = board.squares.map(([row, column]) => `M${column + 0.5} ${row + 0.5}h0`).join("");
    this.element = frame(
      board,
      "The maze",
      board.regions ? regions(board) : svg("path", { class: "dots", d: dots }),
      this.#layers.below,
      walls(board.rows),
      this.#tokens,
      this.#layers.above,
    );
    this.element.addEventListener("click", ({ clientX, clientY }) => {
      const point = new DOMPoint(clientX, clientY).matrixTransform(
        this.element.getScreenCTM().inverse(),
      );
      // A finger is wider than a square, so one that lands on a wall takes the square beside it.
      const away = ([row, column]) => Math.hypot(row + 0.5 - point.y, column + 0.5 - point.x);
      const nearest = board.squares.reduce((best, each) => (away(each) < away(best) ? each : best));
      if (away(nearest) < 1.5) onSquare?.([...nearest]);
    });
  }

  /** Draw the players, each with `steps`, `sight` and `searched`, and what is known of the board. */
  draw(players, { piles, walls: hidden, wanted, signs = [] }, goal = null) {
    const places = players.map(({ steps }) => steps.at(-1));
    const taken = (square) => places.some((place) => String(place) === String(square));
    const mark = (kind, squares, shape) =>
      svg("path", {
        class: kind,
        d: squares.map(([row, column]) => `M${column} ${row}${shape}`).join(""),
      });
    this.#layers.below.replaceChildren(
      ...players.map(({ steps, sight, searched }, seat) =>
        svg(
          "g",
          {
            class: `seat${seat}`,
            transform: players.length > 1 && `translate(${seat ? "0.07 0.07" : "-0.07 -0.07"})`,
          },
          svg("path", { class: "sight", d: cells(sight) }),
          svg("polyline", { class: "trail", points: centres(steps) }),
          svg("polyline", { class: "trail recent", points: centres(steps.slice(-RECENT_STEPS)) }),
          mark("searched", searched, "m.25 .25l.5 .5m0 -.5l-.5 .5"),
        ),
      ),
      mark("hidden-wall", hidden, "m.2 .2h.6v.6h-.6zm0 .3l.3 -.3m-.3 .6l.6 -.6m-.3 .6l.3 -.3"),
      mark("goal", goal ? [goal] : [], "m.15 .15h.7v.7h-.7z"),
    );
    this.#layers.above.replaceChildren(
      ...piles.map((each) => pile(each, wanted, taken(each[0]))),
      ...signs.map(([[row, column], sign]) =>
        svg("text", { class: "sign", x: column + 0.5, y: row + 0.8 }, sign),
      ),
    );
    this.#tokens.forEach((each, seat) => {
      each.style.display = places[seat] ? "" : "none";
      if (!places[seat]) return;
      const [row, column] = places[seat];
      const shared = places.length > 1 && String(places[0]) === String(places[1]);
      const covered = piles.some(([square]) => String(square) === String(places[seat]));
      const [across, down] = [
        (covered ? 0.24 : 0.5) + (shared ? 0.4 * seat - 0.2 : 0),
        covered ? 0.68 : 0.5,
      ];
      each.style.transform = `translate(${column + across}px, ${row + down}px)`;
    });
  }
}
