import { problemDetail, problemText } from "./problems";

const SHOWN_MS = { good: 4000, bad: 10_000 };

export const toast = $state({ text: "", detail: "", tone: "good" as keyof typeof SHOWN_MS });
let timer: ReturnType<typeof setTimeout>;

export function say(text: string, tone: keyof typeof SHOWN_MS = "good", detail = ""): void {
  Object.assign(toast, { text, tone, detail });
  clearTimeout(timer);
  timer = setTimeout(() => (toast.text = ""), SHOWN_MS[tone]);
}

export const sayProblem = (error: Error): void => say(problemText(error), "bad", problemDetail(error));

/** Takes back a message that has stopped being true, if it is still shown. */
export function unsay(text: string): void {
  if (toast.text === text) toast.text = "";
}

/** Runs what the user asked for, and tells them if it fails. */
export async function attempt(action: () => Promise<unknown>): Promise<void> {
  try {
    await action();
  } catch (error) {
    sayProblem(error as Error);
  }
}
