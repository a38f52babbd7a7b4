// The participant's page. The server says which stage it is at, and this draws that stage.

import { Connection } from "./connection.js";
import { button, clock, h, notify, present } from "./dom.js";
import { Game, howToPlay } from "./game.js";
import { card, token } from "./maze.js";
import { Spectator } from "./spectator.js";

const REFUSALS = {
  taken: [
    "You have already taken part",
    "This link has been used in another browser or on another device. To carry on, open it there.",
  ],
  other_tab: [
    "Open in another tab",
    "This page has been opened in another tab, and your game carries on there.",
  ],
  closed: [
    "This study is closed",
    "It is not taking more participants now. Thank you for your interest.",
  ],
  busy: ["The server is full", "Too many people are connected. Please try again in a few minutes."],
  bad_link: [
    "This link is not complete",
    "Please open the study from the site that recruited you, so that your participant id is in the link.",
  ],
  preview: [
    "A game for two",
    "You will play a maze game with a partner, and chat to work together. Accept the HIT to begin.",
  ],
  declined: [
    "You have not taken part",
    "Nothing about you has been stored. You can close this page.",
  ],
};
const FAREWELLS = {
  finished: ["Thank you!", "You have finished the study."],
  partner_left: ["Thank you!", "Your partner left before the end. That is not your fault."],
  never_matched: [
    "No partner was free",
    "We are sorry that you could not play this time. Thank you for waiting.",
  ],
  timed_out: [
    "You were away too long",
    "We did not hear from you for some time, so your part in the study has ended.",
  ],
};

let screen = {};
const connection = new Connection(receive, () => notify("The connection was lost. Reconnecting…"));
const tell = (type, fields) => () => connection.tell(type, fields);
setInterval(() => screen.tick?.(), 250);

function receive(message) {
  if (message.type === "page") show(message);
  else if (message.type === "typing") screen.showTyping?.();
  else if (message.type === "idle") screen.warnIdle?.(message.seconds);
  else if (screen.update) screen.update(message);
  else if (message.refused) notify(message.refused);
}

function show(page) {
  notify();
  if (page.stage === "survey" && screen.stage === "survey") return; // Keep what has been filled in.
  screen.close?.();
  const earlier = screen instanceof Game ? screen : null;
  const made =
    page.board && page.stage !== "watching"
      ? new Game(page, connection, earlier)
      : STAGES[page.stage](page);
  screen = made instanceof Element ? { element: made } : made;
  screen.stage = page.stage;
  const missed = document.hidden && page.stage === "playing" && !page.ending;
  document.title = missed ? "▶ Your game has started" : page.title;
  document.onvisibilitychange = () => {
    document.title = page.title;
  };
  present(screen.element);
  screen.mounted?.();
}

function sheet(title, ...children) {
  return h(
    "div.sheet",
    {},
    h("div.emblem", {}, token(0), card("AS", ["AS"]), token(1)),
    h("h1", {}, title),
    children,
  );
}

/** The experimenter's Markdown, which the server has rendered with any HTML in it escaped. */
function prose(html) {
  const element = h("div.prose");
  element.innerHTML = html;
  for (const link of element.querySelectorAll("a")) link.target = "_blank";
  return element;
}

function copyable(label, value) {
  const field = h("input", {
    readonly: true,
    value,
    "aria-label": label,
    onfocus: () => field.select(),
  });
  const copy = button("Copy", async () => {
    field.select();
    // Without HTTPS there is no clipboard, and the text is left selected.
    await navigator.clipboard?.writeText(value);
    copy.textContent = navigator.clipboard ? "Copied" : "Selected";
  });
  return h("div.copyable", {}, field, copy);
}

const STAGES = {
  consent(page) {
    const decline = () => show({ ...page, stage: "refused", reason: "declined" });
    const buttons = [
      button("I agree to take part", tell("agree"), "primary"),
      button("I do not agree", decline),
    ];
    return sheet(page.title, prose(page.html), h("div.buttons", {}, buttons));
  },

  instructions({ html, tasks, practice }) {
    const start = button(practice ? "Try a practice round" : "Start", tell("start"), "primary");
    return sheet("How to play", prose(html), howToPlay(tasks), h("div.buttons", {}, start));
  },

  menu({ title, tasks }) {
    const invite = new URLSearchParams(location.search).get("invite");
    if (invite) {
      const answer = (join) => () => {
        history.replaceState(null, "", location.pathname);
        show({ stage: "menu", title, tasks });
        if (join) connection.tell("play", { invite });
      };
      const buttons = [
        button("Join the game", answer(true), "primary"),
        button("Not now", answer(false)),
      ];
      return sheet("A friend has invited you", howToPlay([]), h("div.buttons", {}, buttons));
    }
    const offer = ({ task, title, goal }) =>
      h(
        "section.offer",
        {},
        h("h2", {}, title),
        h("p", {}, goal),
        h(
          "div.buttons",
          {},
          button("Play with a bot", tell("play", { task, partner: "bot" }), "primary"),
          button("Play with a friend", tell("play", { task, partner: "friend" })),
          button("Watch two bots", tell("watch", { task })),
        ),
      );
    return sheet(
      title,
      h("p", {}, "Two players share a maze, and cannot see each other. They win by talking."),
      tasks.map(offer),
      h(
        "p.muted",
        {},
        "New here? ",
        button("Try a practice round", tell("play", { partner: "practice" }), "link"),
      ),
      h(
        "p.muted.small",
        {},
        "Your moves and messages are saved on the computer that serves this page.",
      ),
    );
  },

  waiting({ free, invite, waited, longest }) {
    const began = performance.now() - 1000 * waited;
    const timer = h("p.timer", { role: "timer" });
    const tick = () => {
      timer.textContent = clock((performance.now() - began) / 1000);
    };
    tick();
    const dots = h("p.typing.large", { "aria-hidden": "true" }, h("i"), h("i"), h("i"));
    const minutes = Math.ceil(longest / 60);
    let element = sheet(
      "Finding you a partner",
      dots,
      timer,
      h("p", {}, "Please keep this page open. The game starts by itself."),
      h(
        "p.muted",
        {},
        `You will wait ${minutes} minute${minutes === 1 ? "" : "s"} at most. If nobody is free by then, you still get a completion code.`,
      ),
    );
    if (free && !invite) element = sheet("Dealing", dots);
    else if (free) {
      const local = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);
      element = sheet(
        "Waiting for your friend",
        h("p", {}, "Send them this link. The game starts when they join."),
        copyable("The invitation", `${location.origin}${location.pathname}?invite=${invite}`),
        local &&
          h(
            "p.muted.small",
            {},
            "This link works only on this computer. For a friend on your network, serve with --host 0.0.0.0, and open the page at this computer’s address.",
          ),
        dots,
        h("div.buttons", {}, button("Cancel", tell("leave"))),
      );
    }
    element.classList.add("centred");
    return { element, tick };
  },

  survey({ questions, ending, most }) {
    const field = ({ name, text, choices, required }) => {
      const words = [text, !required && h("span.muted", {}, " (optional)")];
      if (!choices.length)
        return h(
          "label.question",
          {},
          words,
          h("textarea", { name, required, maxlength: most, rows: 3 }),
        );
      const options = choices.map((value) =>
        h("label.option", {}, h("input", { type: "radio", name, value, required }), value),
      );
      return h("fieldset", {}, h("legend.question", {}, words), h("div.radios", {}, options));
    };
    const onsubmit = (event) => {
      event.preventDefault();
      const given = [...new FormData(event.target)].map(([name, text]) => [
        name,
        text.replaceAll("\r\n", "\n"),
      ]);
      connection.tell("answers", { answers: Object.fromEntries(given) });
    };
    return sheet(
      "A few questions",
      ending === "partner_left" &&
        h(
          "p",
          {},
          "Your partner has left, so the game is over. You will still get a completion code.",
        ),
      h(
        "form",
        { onsubmit },
        questions.map(field),
        h("div.buttons", {}, h("button.primary", {}, "Finish")),
      ),
    );
  },

  done({ ending, code, back, html }) {
    const [title, words] = FAREWELLS[ending];
    const hidden = Object.entries(back?.form ?? {}).map(([name, value]) =>
      h("input", { type: "hidden", name, value }),
    );
    const way = back?.form
      ? h(
          "form.buttons",
          { method: "post", action: back.url },
          hidden,
          h("button.primary", {}, back.label),
        )
      : back && h("div.buttons", {}, h("a.button.primary", { href: back.url }, back.label));
    const reward =
      code &&
      h(
        "div.code",
        {},
        h("h2", {}, "Your completion code"),
        copyable("Your completion code", code),
        way,
      );
    return sheet(title, h("p", {}, words), reward, prose(html));
  },

  refused({ reason }) {
    connection.stopped = true;
    const [title, words] = REFUSALS[reason];
    const again = { other_tab: "Play in this tab instead", busy: "Try again", declined: "Go back" }[
      reason
    ];
    return sheet(
      title,
      h("p", {}, words),
      again &&
        h(
          "div.buttons",
          {},
          button(again, () => location.reload()),
        ),
    );
  },

  watching({ board, view, task }) {
    let [paused, over, timer] = [false, false, null];
    const ask = () => {
      timer = null;
      if (!paused && !over) connection.tell("next");
    };
    const pause = button(
      "Pause",
      () => {
        paused = !paused;
        pause.textContent = paused ? "Go on" : "Pause";
        if (!timer) ask();
      },
      "quiet",
    );
    const step = button(
      "Step",
      () => {
        if (!paused) pause.click();
        connection.tell("next");
      },
      "quiet",
    );
    const spectator = new Spectator(
      board,
      pause,
      step,
      button("New deal", tell("watch", { task }), "quiet"),
      button("Leave", () => location.reload(), "quiet"),
    );
    let lastLine = "";
    const update = ({ view: next }) => {
      if (!next) return;
      spectator.draw(next);
      over = Boolean(next.outcome);
      const line = `${next.lines.length} ${next.lines.at(-1)}`;
      clearTimeout(timer);
      timer = setTimeout(ask, line === lastLine ? 180 : 1100); // It lingers on a message.
      lastLine = line;
    };
    update({ view });
    return { element: spectator.element, update, close: () => clearTimeout(timer) };
  },
};
