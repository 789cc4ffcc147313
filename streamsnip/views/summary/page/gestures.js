// What pointers, wheels and keys do to a view. `explorer` has `view`, `show(from, to)` and `zoom(factor, centre)`.

const CLICK_PIXELS = 4;

/** How far across the plots in `element` a pointer is, from 0 to 1. */
function across(element, clientX) {
  const { left, width } = element.querySelector(".plot").getBoundingClientRect();
  return (clientX - left) / width;
}

/** Dragging across the overview gives `onRange` the two places, and a click gives `onClick` its place and reach. */
export function chooseByPointer(element, { start, stop }, onRange, onClick) {
  const placeAt = (x) => start + (stop - start) * Math.min(1, Math.max(0, across(element, x)));
  let down = null;
  let dragged = false;
  element.onpointerdown = (event) => {
    if (event.button) return;
    [down, dragged] = [event, false];
    element.setPointerCapture(event.pointerId);
  };
  element.onpointermove = (event) => {
    if (!down || Math.abs(event.clientX - down.clientX) <= CLICK_PIXELS) return;
    dragged = true;
    onRange(...[placeAt(down.clientX), placeAt(event.clientX)].sort((a, b) => a - b));
  };
  element.onpointerup = (event) => {
    if (down && !dragged) onClick(placeAt(down.clientX), (stop - start) * (across(element, event.clientX + 8) - across(element, event.clientX)), down.target);
    down = null;
  };
  element.onpointercancel = () => (down = null);
}

/** Drag to move, and pinch, double-click or turn the wheel with Ctrl to zoom. A plain wheel still scrolls the page. */
export function moveByPointer(element, explorer) {
  const pointers = new Map();
  const size = () => explorer.view.to - explorer.view.from;
  const placeAt = (x) => explorer.view.from + size() * across(element, x);
  const move = (samples) => explorer.show(explorer.view.from + samples, explorer.view.to + samples);
  element.onpointerdown = (event) => {
    if (event.button) return;
    pointers.set(event.pointerId, event.clientX);
    element.setPointerCapture(event.pointerId);
  };
  element.onpointermove = ({ pointerId, clientX }) => {
    if (!pointers.has(pointerId)) return;
    const before = pointers.get(pointerId);
    const [, held] = [...pointers].find(([id]) => id !== pointerId) ?? [];
    pointers.set(pointerId, clientX);
    if (held === undefined) move(placeAt(before) - placeAt(clientX));
    else explorer.zoom(Math.max(20, Math.abs(before - held)) / Math.max(20, Math.abs(clientX - held)), placeAt(held));
  };
  element.onpointerup = element.onpointercancel = ({ pointerId }) => pointers.delete(pointerId);
  element.ondblclick = (event) => explorer.zoom(1 / 4, placeAt(event.clientX));
  element.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    explorer.zoom(Math.exp(Math.max(-0.5, Math.min(0.5, event.deltaY / 100))), placeAt(event.clientX));
  }, { passive: false });

  const keys = {
    ArrowLeft: () => move(-size() / 4),
    ArrowRight: () => move(size() / 4),
    "+": () => explorer.zoom(1 / 2),
    "=": () => explorer.zoom(1 / 2),
    "-": () => explorer.zoom(2),
    n: () => explorer.step(1),
    p: () => explorer.step(-1),
  };
  element.onkeydown = (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  };
}
