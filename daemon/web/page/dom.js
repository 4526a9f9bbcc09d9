// Builds the page's elements. Strings only ever become text nodes, so no name can turn into markup.

// el("a.button.primary", {href}, "text", child): props are DOM properties; children may be nested or falsy.
export function el(selector, props = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), props);
  element.classList.add(...classes);
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

// Leaves a text that is already there alone, so that a screen reader does not repeat it.
export const say = (element, text = "") => element.textContent === text || fill(element, text);

// Returns a function that shows items in list. The elements of items that have not changed stay
// in place, so that focus and a tap under way survive.
export function keyedList(list, build) {
  let shown = new Map();
  return (items) => {
    const before = shown;
    shown = new Map(items.map((item) => {
      const key = JSON.stringify(item);
      return [key, before.get(key) ?? build(item)];
    }));
    for (const [key, element] of before) if (!shown.has(key)) element.remove();
    [...shown.values()].forEach((element, i) => {
      if (list.children[i] !== element) list.insertBefore(element, list.children[i]);
    });
  };
}

export const heading = (text) => el("h1", { tabIndex: -1 }, text);

export const card = (title, ...children) => el("section.card", {}, el("h2", {}, title), children);

export const field = (label, input, hint) => el("label.field", {}, label, input, hint && el("span.soft", {}, hint));

// options are [value, label] pairs.
export function select(options, value, onchange) {
  const choices = options.map(([each, label]) => el("option", { value: each, selected: each === value }, label));
  return el("select", { onchange }, choices);
}

export const link = (href, label) => el("a.button.quiet", { href }, label);

export const problemNote = () => el("p.note.bad", { role: "alert" });

// A picture that cannot be loaded or shown gives way to the text.
export function picture(style, src, text, alt = "") {
  const substitute = el(`span${style}`, { ariaHidden: "true" }, text);
  if (!src) return substitute;
  return el(`img${style}`, { loading: "lazy", src, alt, onerror: ({ target }) => target.replaceWith(substitute) });
}

export const portrait = (src, name) => picture(".portrait", src, [...(name || "?")][0]);

// A thumbnail in a "ul.photos". mark is {tone, label, reason}.
export function photoTile({ src, name, mark }, control) {
  return el(mark ? `li.marked.${mark.tone}` : "li", {},
    el("div", {}, picture(".photo", src, name, name), control),
    mark && el("p", {}, el("strong", {}, mark.label), mark.reason, el("span.soft", {}, name)));
}
