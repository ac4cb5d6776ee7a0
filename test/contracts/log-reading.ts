export async function allPages(store, limit = 1000) {
  const pages = [];
  for (;;) {
    const page = await store.readAll(pages.at(-1)?.at(-1).position ?? null, limit);
    if (page.length === 0) return pages;
    pages.push(page);
  }
}

export const wholeLog = async (store) => (await allPages(store)).flat();

/** Subscribes until at least `count` events have come. */
export async function receive(store, after, count) {
  const received = [];
  for await (const page of store.subscribe(after, new AbortController().signal)) {
    received.push(...page);
    if (received.length >= count) break;
  }
  return received;
}
