// The experimenter's page: who is where, one game at a time, the intake and the downloads.

import { button, capital, clock, h, notify, present } from "./dom.js";
import { Spectator } from "./spectator.js";

history.replaceState(null, "", location.pathname); // The token is now in a cookie.
const words = (name) => capital(name.replaceAll("_", " "));
const parts = Object.fromEntries(
  ["summary", "conditions", "people", "codes"].map((name) => [name, h("div")]),
);
const title = h("h1");
const intake = button("", async () => draw(await fetched(`intake/${intake.value}`, "POST")));
const overview = h(
  "div.admin",
  {},
  h(
    "header",
    {},
    title,
    h("span.gap"),
    intake,
    button("Download the data", () => download("data.zip"), "primary"),
    button("Payment file", () => download("payment.csv")),
  ),
  parts.summary,
  h("section.panel", {}, h("h2", {}, "Conditions"), parts.conditions, parts.codes),
  h("section.panel", {}, h("h2", {}, "Participants"), parts.people),
);
let watched = null;
let lost = false;

async function fetched(path, method = "GET") {
  const response = await fetch(`admin/${path}`, { method }).catch(() => null);
  if (!response || response.status === 401) notify("The server does not answer. Trying again…");
  else if (lost) notify();
  lost = !response?.ok;
  return response?.ok ? response.json() : null;
}

async function download(name) {
  notify("Preparing the download…");
  const response = await fetch(`admin/${name}`);
  if (!response.ok) return notify(await response.text());
  notify();
  h("a", { href: URL.createObjectURL(await response.blob()), download: name }).click();
}

/** Redraw a table, and keep the keyboard's focus on the button that had it. */
function table(part, headings, rows) {
  const head = h(
    "tr",
    {},
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      {},
      row.map((cell) => h("td", {}, cell)),
    ),
  );
  const focused = part.contains(document.activeElement) && document.activeElement.id;
  part.className = "table";
  if (!part.querySelector("button:active"))
    part.replaceChildren(h("table", {}, h("thead", {}, head), h("tbody", {}, body)));
  if (focused) document.getElementById(focused)?.focus();
}

function draw(state) {
  if (!state) return;
  title.textContent = state.title;
  document.title = `${state.title}: admin`;
  intake.value = state.intake ? "stop" : "start";
  intake.textContent = state.intake ? "Stop intake" : "Start intake";
  const total = (column) =>
    state.conditions.reduce((sum, row) => sum + row[1 + state.columns.indexOf(column)], 0);
  const figures = [
    [state.open ? "Open" : state.intake ? "Full" : "Stopped", "intake"],
    [state.connected, "connected"],
    [state.preparing, "reading or practising"],
    ...["waiting", "playing", "finished"].map((column) => [total(column), column]),
  ];
  parts.summary.className = "figures";
  parts.summary.replaceChildren(
    ...figures.map(([figure, label]) => h("div.panel", {}, h("b", {}, figure), label)),
  );
  table(parts.conditions, ["Condition", ...state.columns.map(words)], state.conditions);
  const codes = Object.entries(state.codes).map(([ending, code]) => [
    ` ${words(ending)} `,
    h("code", {}, code),
  ]);
  if (codes.length && !parts.codes.children.length)
    parts.codes.append(h("p.muted.small", {}, "Completion codes:", codes));
  const rows = state.participants.map((each) => [
    each.name,
    each.game
      ? h(
          "button.link",
          { type: "button", id: each.name, onclick: () => watch(each.game) },
          "Watch",
        )
      : "",
    words(each.stage),
    each.condition,
    clock(each.seconds),
    each.connected ? "Yes" : "No",
    each.id,
  ]);
  table(
    parts.people,
    ["Participant", "Game", "Stage", "Condition", "For", "Connected", "Platform id"],
    rows,
  );
  if (!rows.length) parts.people.append(h("p.muted", {}, "Nobody has joined yet."));
  if (rows.length < state.total)
    parts.people.append(h("p.muted", {}, `The payment file lists all ${state.total}.`));
}

async function watch(number) {
  const game = await fetched(`games/${number}`);
  if (!game) return;
  const back = () => {
    watched = null;
    present(overview);
  };
  watched = { number, spectator: new Spectator(game.board, button("Back", back, "quiet")) };
  present(watched.spectator.element);
  watched.spectator.draw(game.view);
}

async function refresh() {
  const current = watched;
  if (current && !current.over) {
    const game = await fetched(`games/${current.number}`);
    if (game) current.spectator.draw(game.view);
    else current.spectator.state.textContent = "This game is over";
    current.over = !game;
  } else if (!current) draw(await fetched("state"));
  setTimeout(refresh, watched ? 250 : 1000);
}

present(overview);
refresh();
