import { sentences, t, type PlainKey } from "../lib/i18n";
import { Failure, problemDetail, problemText } from "../lib/problems";

export interface Step {
  run: () => Promise<unknown>;
  done: PlainKey;
  /** A failure may be only a lost answer, so this must not say that nothing happened. */
  unconfirmed: PlainKey;
}

/** Run each step, whatever became of those before it. Return what to say, or throw how far they got. */
export async function runEach(steps: (Step | false)[]): Promise<string> {
  const keys: PlainKey[] = [];
  let problem: Error | undefined;
  for (const step of steps.filter((step) => !!step)) {
    try {
      await step.run();
      keys.push(step.done);
    } catch (error) {
      problem ??= error as Error;
      keys.push(step.unconfirmed);
    }
  }
  const summary = () => sentences(...keys.map((key) => t(key)));
  if (!problem) return summary();
  const cause = problem;
  throw new Failure(
    () => sentences(summary(), problemText(cause), t("account.safeToRepeat")),
    problemDetail(cause),
  );
}
