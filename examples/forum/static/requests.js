/** Calls the forum's back end. A refusal is thrown with its reason and its `status`. */
export async function call(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => null);
  const answer = await response?.json().catch(() => null);
  if (response?.ok) return answer;
  const reason = answer?.detail ?? "The forum did not answer. Please try again.";
  throw Object.assign(new Error(reason), { status: response?.status });
}
