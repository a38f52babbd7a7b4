// A whole game, with both players and whatever the agents show of their beliefs.

import { h } from "./dom.js";
import { chatLine, hand, heatMap, Maze, token } from "./maze.js";

export class Spectator {
  #said = "";

  /** `buttons` go in the header. */
  constructor(board, ...buttons) {
    this.board = board;
    this.maze = new Maze(board);
    this.state = h("span.clock", { role: "status" });
    this.seats = [h("section.panel.mind"), h("section.panel.mind")];
    this.log = h("div.log", { role: "log", "aria-label": "Chat", tabindex: 0 });
    this.element = h(
      "div.game.watching",
      {},
      h("header", {}, h("h1", {}, board.title), h("span.gap"), this.state, buttons),
      h("section.panel.board", {}, h("div.stage", {}, this.maze.element)),
      h("div.minds", {}, this.seats),
      h("section.panel.chat", {}, this.log),
    );
  }

  draw(view) {
    this.maze.draw(view.players, view);
    this.state.textContent = view.outcome || `Turn ${view.turn}`;
    view.players.forEach((player, seat) => {
      const { maps, options, unit, note } = player.mind;
      const best = options.map(([name, value, chosen]) =>
        h(
          chosen ? "li.chosen" : "li",
          {},
          h("span", {}, name),
          h("span", {}, value.toPrecision(3)),
        ),
      );
      const headings = [h("span", {}, "Its best actions"), h("span", { title: unit }, unit)];
      this.seats[seat].replaceChildren(
        h(
          "div.seat",
          {},
          token(seat),
          h("div", {}, h("b", {}, player.name), h("span", {}, note || player.note)),
          h("div.cards", {}, hand(player.hand, this.board.hand_size, view.wanted)),
        ),
        h(
          "div.maps",
          {},
          maps.map((map) => heatMap(this.board, map)),
        ),
        ...(maps.length || best.length
          ? [
              h("div.columns", {}, best.length > 0 && headings),
              h("ol.options", { "aria-label": `Best actions, in ${unit}` }, best),
            ]
          : []),
      );
    });
    const said = JSON.stringify(view.lines);
    if (said === this.#said) return;
    this.#said = said;
    const names = view.players.map(({ name }) => name);
    this.log.replaceChildren(...view.lines.map((line) => chatLine(line, names)));
    if (!view.lines.length) this.log.append(h("p.muted", {}, "Nothing has been said yet."));
    this.log.scrollTop = this.log.scrollHeight;
  }
}
