/** Calls the forum's back end. A refusal is thrown with its reason. */
export async function call(method, path, body) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  const reason =
    answer?.detail?.[0]?.msg ?? answer?.detail ?? "The forum is having trouble. Please try again.";
  throw new Error(reason);
}
