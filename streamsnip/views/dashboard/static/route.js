// What the address's fragment asks for, so that a view can be bookmarked or put on a wall.

export const route = () => new URLSearchParams(location.hash.slice(1));

/** The present fragment with `changes`, of which the empty ones are left out. */
export function linkTo(changes) {
  const entries = Object.entries({ ...Object.fromEntries(route()), ...changes });
  return `#${new URLSearchParams(entries.filter(([, value]) => value))}`;
}

export const wardLink = (changes) => linkTo({ source: null, channel: null, hours: null, ...changes });

/** Whether `name` holds `part` without cutting a number in two: bed-1 is not in bed-12. */
function holds(name, part) {
  const cuts = (at) => /\d\d/.test(name.slice(Math.max(0, at - 1), at + 1));
  for (let at = name.indexOf(part); at >= 0; at = name.indexOf(part, at + 1)) {
    if (!cuts(at) && !cuts(at + part.length)) return true;
  }
  return false;
}

/** A test of signals, from terms between commas. A term that is a bed's whole name means that bed alone. */
export function signalFilter(sources) {
  const terms = (route().get("filter") ?? "")
    .toLowerCase()
    .split(",")
    .map((term) => term.trim())
    .filter(Boolean);
  const beds = new Set(sources.map((source) => source.toLowerCase()));
  return ({ source, channel }) =>
    terms.length === 0 ||
    terms.some((term) =>
      beds.has(term) ? source.toLowerCase() === term : holds(`${source} ${channel}`.toLowerCase(), term),
    );
}
