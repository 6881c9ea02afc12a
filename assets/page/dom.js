// Everything on the page is made here, from elements and text nodes. No text from a cluster or a template is ever parsed as HTML.

export const byId = id => document.getElementById(id);

// el makes an element from "tag.class.class" and its children. Those that are null, false or empty are left out.
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.className = classes.join(' ').trim();
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const shown = new WeakMap();

// fill rebuilds an element only when its data has changed, so that selections and focus outlast each refresh.
export function fill(element, data, build) {
  const key = JSON.stringify(data);
  if (shown.get(element) === key) return;
  shown.set(element, key);
  element.replaceChildren(...[build(data)].flat(Infinity).filter(Boolean));
}
