// A browser frees the locks of a tab that closes or crashes, so a held lock proves that a tab is at work.
// Only secure pages have locks.

const PREFIX = "airlock.sending.";

let thisTab: Promise<string | undefined> | undefined;

/** Runs the job once nothing else in this browser is sending the file that has this ticket key. */
export async function whileLocked<Result>(key: string, signal: AbortSignal, job: () => Promise<Result>) {
  return isSecureContext ? await navigator.locks.request(PREFIX + key, { signal }, job) : job();
}

/** Returns the ticket keys of the files that other tabs are sending. */
export async function lockedElsewhere(): Promise<Set<string>> {
  if (!isSecureContext) return new Set();
  const own = await (thisTab ??= ownClientId());
  const others = (await held()).filter(({ name, clientId }) => name?.startsWith(PREFIX) && clientId !== own);
  return new Set(others.map(({ name = "" }) => name.slice(PREFIX.length)).sort());
}

/** A page learns the id under which it holds locks only by holding one. */
async function ownClientId(): Promise<string | undefined> {
  const own = crypto.randomUUID();
  return await navigator.locks.request(
    own,
    async () => (await held()).find(({ name }) => name === own)?.clientId,
  );
}

const held = async () => (await navigator.locks.query()).held ?? [];
