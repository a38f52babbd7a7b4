// One player's game. The page holds no rules: it asks the server, and draws what comes back.

import { button, capital, clock, h, notify } from "./dom.js";
import { card, cardWords, chatLine, Maze, token } from "./maze.js";

const ARROWS = { ArrowUp: "up", ArrowLeft: "left", ArrowDown: "down", ArrowRight: "right" };
const SIGNS = { up: "↑", left: "←", down: "↓", right: "→" };
const STEP_MS = 150; // The pace of a walk, and of a key that is held down.
const TYPING_MS = 1500;
const FEW_TURNS = 100;
const ENDINGS = {
  won: ["You won!", "You and your partner did it."],
  lost: ["Not this time", "You and your partner lost this round."],
  out_of_time: ["Time is up", "This round has ended without a win."],
  out_of_turns: ["Out of moves", "One of you has used all their moves."],
  partner_left: ["Your partner has left", "The game cannot go on without them."],
  timed_out: ["You were away too long", "The game has been stopped."],
};
const hasKeyboard = () => matchMedia("(hover: hover)").matches;
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** A task's goal and rules, and how to move and talk. */
export function howToPlay(tasks) {
  const key = (name) => h("kbd", {}, name);
  return h(
    "div.how",
    {},
    tasks.map(({ title, goal, rules }) => [
      h("h2", {}, tasks.length > 1 ? title : "Your goal"),
      h("p", {}, goal),
      h(
        "ul",
        {},
        rules.map((rule) => h("li", {}, rule)),
      ),
    ]),
    h("h2", {}, "Moving and talking"),
    h(
      "ul",
      {},
      h(
        "li",
        {},
        "You are the blue disc ",
        token(0),
        ". Your partner is in the same maze, but you cannot see each other.",
      ),
      hasKeyboard()
        ? h(
            "li",
            {},
            "Move with ",
            key("←"),
            key("↑"),
            key("↓"),
            key("→"),
            ", or click a square to walk there.",
          )
        : h("li", {}, "Tap a square to walk there, or use the arrow buttons."),
      hasKeyboard() &&
        tasks.some((task) => task.hand_size) &&
        h("li", {}, "With nothing typed, ", key("Enter"), " picks up the card that you stand on."),
      h("li", {}, "Type in the chat to work together. You each play at your own pace."),
    ),
  );
}

export class Game {
  #walk = null;
  #pending = 0;
  #lastStep = -Infinity;
  #lastTyping = -Infinity;
  #lastSent = -Infinity;
  #unconfirmed = "";
  #typingTimer;
  #stop = new AbortController();

  /** `earlier` is the game that was on the screen before, whose unsent text is kept. */
  constructor(page, connection, earlier) {
    this.page = page;
    this.connection = connection;
    this.practice = page.stage === "practice";
    this.view = { steps: [], lines: [] };
    this.began = performance.now() - 1000 * page.seconds;
    this.shown = performance.now();
    this.maze = new Maze(page.board, (square) => this.#walkTo(square));
    this.element = this.#build();
    this.update(page.view);
    this.input.value = earlier?.unsentText(page) ?? "";
    this.tick();
    const { signal } = this.#stop;
    document.addEventListener("keydown", (event) => this.#key(event), { signal });
    document.addEventListener("pointerdown", () => this.#stillHere(), { signal });
  }

  /** Called once the element is on the page. */
  mounted() {
    if (this.view.lines.length) this.log.scrollTop = this.log.scrollHeight;
    if (this.page.ending) this.element.querySelector(".ending button")?.focus();
    else if (hasKeyboard()) this.input.focus();
  }

  close() {
    this.#walk = null;
    this.#stop.abort();
  }

  unsentText(page) {
    if (page.round !== this.page.round || page.ending || this.page.ending) return "";
    const arrived =
      page.view.lines?.findLast(([seat]) => seat === 0)?.[1] === this.#unconfirmed.trim();
    return this.input.value || (arrived ? "" : this.#unconfirmed);
  }

  #build() {
    const { board, round, rounds, ending, most } = this.page;
    this.clock = h("span.clock", { role: "timer" });
    this.turns = h("span.turns");
    this.notes = [
      h("span", { "aria-live": board.hand_size ? null : "polite" }),
      h("span", { "aria-live": "polite" }),
    ];
    this.hand = h("div.cards");
    this.choices = h("div.choices");
    this.coach = h("ol.checklist");
    this.log = h("div.log", { role: "log", "aria-label": "Chat", tabindex: 0 }, this.#opening());
    this.typing = h(
      "p.typing",
      { hidden: true },
      token(1),
      "Your partner is typing",
      h("i"),
      h("i"),
      h("i"),
    );
    this.hint = h("p.hint", { role: "status" });
    this.input = h("input", {
      type: "text",
      maxlength: most,
      autocomplete: "off",
      enterkeyhint: "send",
      dir: "auto",
      placeholder: "Message your partner",
      "aria-label": "Message your partner",
      disabled: Boolean(ending),
      oninput: () => this.#typed(),
    });
    this.ready = button("Skip practice", () => this.connection.tell("ready"));
    this.help = h(
      "dialog",
      { "aria-label": "How to play" },
      howToPlay([board]),
      h(
        "div.buttons",
        {},
        button("Back to the game", () => this.help.close(), "primary"),
      ),
    );
    const send = (event) => {
      event.preventDefault();
      this.#say();
    };
    const you = /player \d/i.test(board.goal) ? `You (player ${this.page.seat})` : "You";
    const stage = this.practice ? "Practice" : rounds > 1 && `Round ${round} of ${rounds}`;
    const seat = (at, name) =>
      h(
        "div.seat",
        {},
        token(at),
        h("div", {}, h("b", {}, name), this.notes[at]),
        at === 0 && this.hand,
      );
    return h(
      `div.game${this.practice ? ".practice" : ""}${ending ? ".over" : ""}`,
      {},
      h(
        "header",
        {},
        h("h1", {}, board.title),
        stage && h("span.badge", {}, stage),
        h("span.gap"),
        this.turns,
        this.clock,
        button("Help", () => this.help.showModal(), "quiet"),
        this.page.free && button("Leave", () => this.connection.tell("leave"), "quiet"),
      ),
      h(
        "section.panel.board",
        {},
        this.practice && !ending && h("div.coach", {}, this.coach, this.ready),
        h("div.stage", {}, this.maze.element),
        ending && this.#ending(),
      ),
      h("section.panel.seats", { "aria-label": "Players" }, seat(0, you), seat(1, "Partner")),
      h(
        "section.panel.controls",
        { "aria-label": "Moves", inert: Boolean(ending) },
        this.#pad(),
        this.choices,
      ),
      h(
        "section.panel.chat",
        {},
        this.log,
        this.typing,
        this.hint,
        h(
          "form",
          { onsubmit: send, inert: Boolean(ending) },
          this.#phrases(),
          this.input,
          h("button.primary", {}, "Send"),
        ),
      ),
      this.help,
    );
  }

  #pad() {
    const arrows = Object.entries(SIGNS).map(([direction, sign]) => {
      let timer;
      const release = () => clearTimeout(timer);
      const step = (delay) => {
        this.#arrow(direction, delay === STEP_MS);
        timer = setTimeout(() => step(STEP_MS), delay);
      };
      this.#stop.signal.addEventListener("abort", release);
      const events = {
        onpointerdown: () => {
          release();
          step(2 * STEP_MS);
        },
        onpointerup: release,
        onpointerleave: release,
        onpointercancel: release,
        oncontextmenu: (event) => event.preventDefault(),
        onclick: (event) => event.detail === 0 && this.#arrow(direction), // From a keyboard.
      };
      return h(
        `button.${direction}`,
        { type: "button", "aria-label": `Move ${direction}`, tabindex: -1, ...events },
        sign,
      );
    });
    return h("div.pad", {}, arrows);
  }

  #phrases() {
    const { phrases } = this.page.board;
    const onchange = ({ target }) => {
      this.input.value = target.value;
    };
    const options = phrases.map((phrase) => h("option", {}, phrase));
    this.menu = h(
      "select",
      { "aria-label": "Phrases", onchange },
      h("option", { value: "" }, "Phrases"),
      options,
    );
    return phrases.length > 0 && this.menu;
  }

  #ending() {
    const { ending, free, view, seconds } = this.page;
    const [title, words] = ENDINGS[ending];
    const tell = (type) => () => this.connection.tell(type);
    this.next = h("p.muted");
    let buttons = [];
    if (this.practice)
      buttons = [button(free ? "Choose a game" : "Start the real game", tell("ready"), "primary")];
    else if (free && ["partner_left", "timed_out"].includes(ending))
      buttons = [button("Choose a game", tell("leave"), "primary")];
    else if (free)
      buttons = [
        button("Play again", tell("again"), "primary"),
        button("Choose a game", tell("leave")),
      ];
    const steps = view.steps.length - 1;
    return h(
      `div.ending.${ending}`,
      { role: "alert" },
      h("h2", {}, title),
      h(
        "p",
        {},
        words,
        ending === "won" &&
          ` It took ${clock(seconds)}, and you walked ${steps} step${steps === 1 ? "" : "s"}.`,
      ),
      buttons.length ? h("div.buttons", {}, buttons) : this.next,
    );
  }

  // What the server says

  update({ steps = [], lines = [], ...changes }) {
    const { view } = this;
    Object.assign(view, changes);
    view.steps.push(...steps);
    view.lines.push(...lines);
    if (lines.some(([seat]) => seat === 1)) {
      this.typing.hidden = true;
      this.#walk = null; // A walker stops to read.
    }
    if (lines.length) {
      this.log.append(...lines.map((line) => chatLine(line, ["You", "Partner"])));
      this.log.scrollTop = this.log.scrollHeight;
    }
    this.#drawMaze();
    this.maze.element.setAttribute(
      "aria-label",
      `The maze. You are in row ${view.square[0]}, column ${view.square[1]}.`,
    );
    if (this.notes[0].textContent !== view.note) this.notes[0].textContent = view.note;
    if ("partner_note" in changes) this.notes[1].textContent = view.partner_note || "not in view";
    this.notes[1].className = view.partner_note ? "urgent" : "";
    this.turns.textContent = view.turns_left <= FEW_TURNS ? `${view.turns_left} moves left` : "";
    if (changes.hand || changes.choices || changes.wanted || changes.piles || "advice" in changes)
      this.#showChoices();
    if (this.practice) this.#showProgress();
  }

  /** The chat opens with the goal, and in free play with the rules, which nobody has read yet. */
  #opening() {
    const { goal, rules, fixed_talk: fixed } = this.page.board;
    const told = [goal, ...(this.page.free ? rules : [])];
    if (fixed) told.push("Only certain messages can be sent in this game.");
    return h(
      "div.opening",
      {},
      told.map((words) => h("p", {}, words)),
    );
  }

  /** A square that no arrow leads to is marked with the last word of its button. */
  #drawMaze() {
    const { view } = this;
    const label = (square) =>
      view.choices.find(([, , , where]) => String(where) === String(square));
    const signs = view.signs.map(([square, sign]) => [
      square,
      sign.length === 1 ? sign : label(square)?.[1].split(" ").at(-1),
    ]);
    this.maze.draw([view], { ...view, signs }, this.#walk);
  }

  showTyping() {
    this.typing.hidden = false;
    this.log.scrollTop = this.log.scrollHeight;
    clearTimeout(this.#typingTimer);
    this.#typingTimer = setTimeout(() => {
      this.typing.hidden = true;
    }, 2 * TYPING_MS);
  }

  /** A choice about a card in the hand is made by pressing that card. The others are buttons. */
  #showChoices() {
    const { advice, choices, hand, wanted, piles, square, signs } = this.view;
    const hadFocus = [this.hand, this.choices].find((each) =>
      each.contains(document.activeElement),
    );
    const offer = ([action, name, named]) => {
      const onclick = () => this.#act("choose", { action });
      if (!named) return button(capital(name), onclick, "plain");
      const verb = capital(name.replace(named, "").trim());
      const attributes = { type: "button", "aria-label": `${verb} ${cardWords(named)}`, onclick };
      return h("button.choice", attributes, h("span", {}, verb), card(named, wanted));
    };
    const about = (name) => choices.find(([, , named]) => named === name);
    const slot = (name) => (name && about(name) ? offer(about(name)) : card(name, wanted));
    const size = this.page.board.hand_size;
    this.hand.replaceChildren(...Array.from({ length: size }, (_, at) => slot(hand[at])));

    const arrowed = signs.filter(([, sign]) => sign.length === 1).map(([where]) => String(where));
    const others = choices.filter(
      ([, name, named, where]) =>
        name !== "stay" && !hand.includes(named) && !arrowed.includes(String(where)),
    );
    const here = (size && piles.find(([where]) => String(where) === String(square))?.[1]) || [];
    const unreachable = here.filter((name) => !about(name)).map((name) => card(name, wanted));
    const parts = [
      advice && h("p.advice", {}, advice),
      unreachable.length > 0 && h("span.full", {}, unreachable, "Drop a card to take this."),
      ...others.map(offer),
    ].filter(Boolean);
    const tip = hasKeyboard()
      ? "Use the arrow keys, or click a square to walk there."
      : "Or tap a square to walk there.";
    this.choices.replaceChildren(...(parts.length ? parts : [h("p.muted", {}, tip)]));
    if (hadFocus && hasKeyboard()) this.input.focus(); // Its button is gone.
  }

  #showProgress() {
    const { steps, lines } = this.view;
    const goals = [
      ["Take a few steps", steps.length > 3],
      ["Send a message", lines.some(([seat]) => seat === 0)],
      ["Win together", false],
    ];
    this.coach.replaceChildren(
      ...goals.map(([words, done]) => h(done ? "li.done" : "li", {}, words)),
    );
    if (goals[0][1] && goals[1][1]) this.ready.textContent = "I’m ready";
  }

  tick() {
    const { ending, limit, seconds, free, pause, round, rounds } = this.page;
    const played = ending ? seconds : (performance.now() - this.began) / 1000;
    this.clock.textContent = free ? clock(played) : `${clock(limit - played)} left`;
    if (!ending) return;
    const left = Math.max(Math.ceil(pause - (performance.now() - this.shown) / 1000), 1);
    this.next.textContent =
      round < rounds
        ? `Round ${round + 1} starts in ${left}…`
        : `That was the last round. Moving on in ${left}…`;
  }

  // What the player does

  async #ask(type, fields) {
    this.#pending += 1;
    this.#lastSent = performance.now();
    const reply = await this.connection.ask(type, fields);
    this.#pending -= 1;
    if (!this.page.ending) this.hint.textContent = reply.refused ?? "";
    return reply;
  }

  #act(type, fields) {
    this.#walk = null;
    if (!this.page.ending) this.#ask(type, fields);
  }

  #arrow(direction, held = false) {
    const now = performance.now();
    const { piles, square, wanted } = this.view;
    const here = piles.find(([where]) => String(where) === String(square))?.[1] ?? [];
    if (held && here.some((name) => wanted.includes(name))) return; // A held key stops on a find.
    if (held && (this.#pending > 1 || now - this.#lastStep < 0.8 * STEP_MS)) return;
    this.#lastStep = now;
    this.#act("arrow", { direction });
  }

  async #walkTo(square) {
    if (this.page.ending) return;
    if (hasKeyboard()) this.input.focus();
    this.#walk = square;
    while (this.#walk === square) {
      const [reply] = await Promise.all([this.#ask("toward", { square }), sleep(STEP_MS)]);
      if (!reply.walking && this.#walk === square) this.#walk = null;
    }
    this.#drawMaze();
  }

  async #say() {
    const text = this.input.value;
    if (!text.trim()) {
      const [action, name] = this.view.choices[0];
      if (hasKeyboard() && document.activeElement === this.input && name !== "stay")
        this.#act("choose", { action });
      return;
    }
    this.#unconfirmed = text;
    this.#lastTyping = -Infinity;
    this.#walk = null;
    this.input.value = "";
    this.menu.value = "";
    if (hasKeyboard()) this.input.focus();
    else this.input.blur(); // Put a phone's keyboard away, to show the maze.
    const reply = await this.#ask("say", { text });
    if (reply.lost) return;
    this.#unconfirmed = "";
    if (reply.refused) this.input.value ||= text;
  }

  #typed() {
    this.hint.textContent = "";
    if (!this.input.value || performance.now() - this.#lastTyping < TYPING_MS) return;
    this.#lastTyping = performance.now();
    this.connection.tell("typing");
  }

  /** Any key or touch shows that the player is there, as when they are waiting on the card. */
  #stillHere() {
    if (this.warned || performance.now() - this.#lastSent > 5000) {
      this.#lastSent = performance.now();
      this.connection.tell("here");
    }
    if (this.warned) notify();
    this.warned = false;
  }

  warnIdle(seconds) {
    this.warned = true;
    notify(
      `Are you still there? Press a key or touch the screen within ${Math.floor(seconds)} seconds.`,
    );
  }

  #key(event) {
    this.#stillHere();
    const { key, target } = event;
    if (
      this.help.open ||
      this.page.ending ||
      event.ctrlKey ||
      event.metaKey ||
      event.altKey ||
      target === this.menu
    )
      return;
    const editing =
      target === this.input && this.input.value && (key === "ArrowLeft" || key === "ArrowRight");
    if (key in ARROWS && !editing && !event.isComposing) {
      event.preventDefault();
      this.#arrow(ARROWS[key], event.repeat);
    } else if (key === "Escape") {
      this.input.value = "";
    } else if (key === " " && target === this.input && !this.input.value) {
      event.preventDefault();
      if (!event.repeat) this.#act("choose", { action: 0 });
    } else if (key.length === 1 && key !== " ") {
      this.input.focus();
    }
  }
}
