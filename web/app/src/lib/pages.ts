import type { Page, Paging } from "airlock-client";

/** Read a list to its end. */
export async function readAll<Item>(readPage: (paging: Paging) => Promise<Page<Item>>): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await readPage({ cursor, limit: 100 });
    items.push(...page.items);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  return items;
}
