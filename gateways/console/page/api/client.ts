export type Query = Record<string, string | number | undefined>;

export type Envelope<Data> = { data: Data; next_cursor?: string | null; stale?: boolean };

/** This script is at ROOT/console/console.js. */
const ROOT = new URL('..', import.meta.url);
const TOKEN_KEY = `refold:token:${ROOT.pathname}`;

export const ICON = new URL('console/icon.svg', ROOT).href;

/** `status` is 0 when the server could not be reached. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

function signal() {
  const listeners = new Set<() => void>();
  const listen = (listener: () => void) => {
    listeners.add(listener);
    return (): void => void listeners.delete(listener);
  };
  const raise = (): void => {
    for (const listener of listeners) listener();
  };
  return { listen, raise };
}

const ended = signal();

/** Raised when the user has changed something, so that whatever is on show is read again. */
export const changed = signal();

/** The token lasts as long as the tab. */
export const session = {
  token: (): string | null => sessionStorage.getItem(TOKEN_KEY),
  begin: (token: string): void => sessionStorage.setItem(TOKEN_KEY, token),
  end(): void {
    sessionStorage.removeItem(TOKEN_KEY);
    ended.raise();
  },
  onEnd: ended.listen,
};

export function searchOf(query: Query): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  return given.length === 0 ? '' : `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

export const runPath = (id: string, part = '', query: Query = {}): string =>
  `api/runs/${encodeURIComponent(id)}${part}${searchOf(query)}`;

/** A GET, or with a body a POST. It throws the server's own words for any answer that is not a success. */
export async function request(path: string, body?: object, stop?: AbortSignal): Promise<Response> {
  const token = session.token();
  const response = await fetch(new URL(path, ROOT), {
    method: body ? 'POST' : 'GET',
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { 'content-type': 'application/json' }),
    },
    body: JSON.stringify(body),
    signal: stop,
  }).catch(() => {
    throw new ApiError('The server cannot be reached. Check that it is running.', 0);
  });
  if (response.ok) return response;
  if (response.status === 401 && token === session.token()) session.end();
  const refusal: { message?: string } | undefined = await response.json().catch(() => undefined);
  throw new ApiError(refusal?.message ?? `The server answered with the status ${response.status}.`, response.status);
}

export const get = async <Data>(path: string): Promise<Envelope<Data>> => (await request(path)).json();

/** Every page of a list. */
export async function getAll<Row>(path: string): Promise<Envelope<Row[]>> {
  const rows: Row[] = [];
  for (let cursor: string | undefined = ''; cursor !== undefined; ) {
    const page: Envelope<Row[]> = await get(path + searchOf({ limit: 1000, cursor }));
    rows.push(...page.data);
    cursor = page.next_cursor ?? undefined;
  }
  return { data: rows };
}

export async function post<Data>(path: string, body: object = {}): Promise<Data> {
  const { data }: Envelope<Data> = await (await request(path, body)).json();
  changed.raise();
  return data;
}
