import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Http } from "../src/http.js";
import { PATIENT } from "../src/retry.js";

beforeEach(() => {
  vi.useFakeTimers();
  vi.stubGlobal("location", { href: "https://forum.example/" });
  vi.stubGlobal("navigator", { onLine: true });
  for (const name of ["addEventListener", "removeEventListener"]) vi.stubGlobal(name, () => undefined);
  vi.stubGlobal("fetch", () => Promise.resolve(Response.json({})));
});
afterEach(() => void vi.useRealTimers().unstubAllGlobals());

const refusal = (status: number) => () => Promise.reject(Object.assign(new Error(), { status }));

test.each([
  ["a 401", refusal(401), "unauthorized", 1],
  ["a 403", refusal(403), "unauthorized", 1],
  ["a sign-in page", () => Promise.resolve("<html>\n<h1>Sign in</h1>"), "unauthorized", 1],
  ["a 502", refusal(502), "token_failed", PATIENT.attempts],
])("a request for a token that gets %s ends as %s", async (_, answer, code, calls) => {
  const source = vi.fn<() => Promise<string>>(answer);
  const http = new Http("/api", source);
  const failure = http.request("GET", "/limits", PATIENT).catch((error: unknown) => error);
  await vi.runAllTimersAsync();
  expect(await failure).toMatchObject({ code });
  expect(source).toHaveBeenCalledTimes(calls);

  source.mockResolvedValue("a.b.c");
  expect(await http.request("GET", "/limits")).toEqual({});
});

test("a body past the API's limit is refused, and is not sent", async () => {
  const fetch = vi.fn();
  vi.stubGlobal("fetch", fetch);
  const body = { markdown: "字".repeat(33 * 1024 ** 2) };
  await expect(new Http("/api", "a.b.c").request("PUT", "/documents/post", { body })).rejects.toMatchObject({
    code: "too_large",
  });
  expect(fetch).not.toHaveBeenCalled();
});
