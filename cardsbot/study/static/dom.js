// Building elements. A string child always becomes a text node, so users' text stays text.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...children.flat(3).filter((child) => child || child === 0));
  return element;
}

/** Make an HTML element from a tag with any classes, as in "button.primary". */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return fill(
    document.createElement(tag),
    { class: classes.join(" ") || null, ...attributes },
    children,
  );
}

/** Make an SVG element. */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label, onclick, kind = "") {
  return h(`button${kind && `.${kind}`}`, { type: "button", onclick }, label);
}

export function clock(seconds) {
  const whole = Math.max(Math.round(seconds), 0);
  return `${Math.floor(whole / 60)}:${String(whole % 60).padStart(2, "0")}`;
}

export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Show a message across the top of the page, or with no arguments hide it. */
export function notify(...children) {
  document.getElementById("notice").replaceChildren(...children);
}

/** Put a screen on the page, and move the keyboard's focus to its heading. */
export function present(element) {
  document.getElementById("main").replaceChildren(element);
  const heading = element.querySelector("h1");
  heading.tabIndex = -1;
  heading.focus();
  window.scrollTo(0, 0);
}
