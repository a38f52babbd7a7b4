// Steps through a game. playback.py puts this after the scripts that it imports, in one module.

import { button, h } from "../study/static/dom.js";
import { Spectator } from "../study/static/spectator.js";

async function unpackGame(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

function playBack([board, frames, firstTurn]) {
  const last = frames.length - 1;
  const spectator = new Spectator(board);
  const slider = h("input", { type: "range", min: 0, max: last, "aria-label": "Turn" });
  let timer = null;

  const show = (turn) => {
    slider.value = turn; // The slider keeps it within the game.
    spectator.draw(frames[slider.valueAsNumber]);
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    toggle.textContent = "Play";
  };
  const play = () => {
    if (slider.valueAsNumber === last) show(0);
    toggle.textContent = "Pause";
    const advance = () => (slider.valueAsNumber < last ? show(slider.valueAsNumber + 1) : pause());
    timer = setInterval(advance, board.regions ? 600 : 150);
  };
  const step = (turns) => {
    pause();
    show(slider.valueAsNumber + turns);
  };
  const toggle = button("Play", () => (timer ? pause() : play()));

  slider.addEventListener("input", () => step(0));
  document.addEventListener("keydown", (event) => {
    const turns = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (turns && event.target !== slider) step(turns);
  });
  const buttons = [button("Back", () => step(-1)), toggle, button("Next", () => step(1))];
  document.body.replaceChildren(spectator.element, h("nav.timeline", {}, buttons, slider));
  show(firstTurn);
}

playBack(await unpackGame(document.body.dataset.game));
