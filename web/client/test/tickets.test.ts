import { afterEach, beforeEach, expect, test, vi } from "vitest";

type Listener = (event: { key: string; newValue: string | null }) => void;

let entries: Record<string, string>;
let listeners: Listener[];
let unheard: Parameters<Listener>[0][];

beforeEach(() => {
  [listeners, unheard] = [[], []];
  entries = Object.create({
    setItem(key: string, newValue: string) {
      entries[key] = newValue;
      unheard.push({ key, newValue });
    },
    removeItem(key: string) {
      if (key in entries) unheard.push({ key, newValue: null });
      Reflect.deleteProperty(entries, key);
    },
  }) as typeof entries;
  vi.stubGlobal("localStorage", entries);
  vi.stubGlobal("addEventListener", (_: string, listener: Listener) => listeners.push(listener));
});

afterEach(() => vi.unstubAllGlobals());

async function openTab() {
  vi.resetModules();
  const { tickets } = await import("../src/tickets.js");
  tickets.all();
  return tickets;
}

/** Two tabs that hold the same ticket. Neither hears of the other's changes until `tellTabs`. */
async function twoTabs() {
  const fields = { account: "ann", body: { name: "clip.mp4", size: 9 }, key: "k" };
  const first = await openTab();
  const inFirst = first.add(fields);
  const second = await openTab();
  unheard = [];
  return { first, inFirst, second, inSecond: second.add(fields) };
}

function tellTabs() {
  for (const event of unheard.splice(0)) for (const listener of listeners) listener(event);
}

test.each([false, true])("a cancel and a sent part that cross both hold (reversed: %s)", async (reversed) => {
  const { first, inFirst, second, inSecond } = await twoTabs();
  second.change(inSecond, { sent: { "0-4": "a" }, cancel: null });
  tellTabs();
  const sent = { "0-4": "a", "4-8": "b" };
  const changes = [
    () => first.change(inFirst, { cancel: "pending" }),
    () => second.change(inSecond, { sent }),
  ];
  for (const change of reversed ? changes.reverse() : changes) change();
  tellTabs();
  for (const tab of [first, second, await openTab()])
    expect(tab.all()).toMatchObject([{ cancel: "pending", sent }]);
});

test("a change that crosses a removal does not bring the ticket back", async () => {
  const { first, inFirst, second, inSecond } = await twoTabs();
  first.remove(inFirst);
  second.change(inSecond, { id: "late" });
  tellTabs();
  for (const tab of [first, second, await openTab()]) expect(tab.all()).toEqual([]);
  expect(Object.keys(entries)).toEqual([]);
});

test("a page that opens clears away every entry of an expired ticket", async () => {
  const { first, inFirst } = await twoTabs();
  first.change(inFirst, { id: "old", expiresAt: Date.now() - 1 });
  await openTab();
  expect(Object.keys(entries)).toEqual([]);
});
