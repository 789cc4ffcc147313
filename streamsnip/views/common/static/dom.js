// Builds elements. Strings only ever become text nodes or attribute values, so names from the feed stay text.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (typeof value === "function") element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Among `attributes`, "--name" is a CSS variable and a function is a handler, such as `onclick`. */
export function html(tag, className, attributes = {}, ...children) {
  return filled(document.createElement(tag), { class: className || null, ...attributes }, children);
}

export function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export const box = (className, ...children) => html("div", className, {}, ...children);
export const text = (className, ...children) => html("span", className, {}, ...children);
export const byId = (id) => document.getElementById(id);

export function setText(element, content) {
  if (element.textContent !== content) element.textContent = content;
}
