// Talks to the dashboard's server.

const PATIENCE_MS = 8000;

export const server = { edition: "", version: 0, ahead: 0, heardAt: null, lost: false, problem: null };

/** Ages are reckoned on the server's clock, since a wall screen's own is often wrong. */
export const now = () => Date.now() / 1000 + server.ahead;

export async function ask(path, query, patience = PATIENCE_MS) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, { signal: AbortSignal.timeout(patience) });
  if (response.status === 401) location.reload();
  if (!response.ok) throw new Error(`${path} answered ${response.status}`);
  return response.json();
}

/** The signals that have changed, and whether they are the `whole` ward, as after a restart. */
export async function fetchNews() {
  const news = await ask("page/ward", { edition: server.edition, since: server.version });
  const whole = news.edition !== server.edition;
  const { edition, version, problem } = news;
  Object.assign(server, { edition, version, problem, ahead: news.now - Date.now() / 1000, heardAt: news.now });
  return { ...news, whole };
}
