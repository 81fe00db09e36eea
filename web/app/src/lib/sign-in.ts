/** The two ways into the static console. Each throws a failure that names its likely cause. */
import { Airlock, type AirlockError } from "airlock-client";
import { signIn, userOf, type Credentials } from "./credentials";
import { t } from "./i18n";
import { Failure } from "./problems";
import { exchangeTicket, SIGN_IN_URL } from "./tickets";

/** Without it, the form asks or the forum says. It is never read from a link, which could send a token elsewhere. */
export const FIXED_URL: string | undefined = import.meta.env.VITE_AIRLOCK_URL;

export async function signInWithTicket(ticket: string): Promise<void> {
  const credentials = await exchangeTicket(ticket).catch(({ message }: Error) => {
    throw new Failure(() => t("signIn.noForum", { url: SIGN_IN_URL, origin: location.origin }), message);
  });
  if (!credentials) throw new Failure(() => t("signIn.linkRefused"));
  await signInWithToken(credentials);
}

export async function signInWithToken(given: Credentials): Promise<void> {
  const url = (FIXED_URL || given.url).trim().replace(/(\/api)?\/*$/, "/api");
  const token = given.token.replace(/^\s*Bearer\s|\s/gi, "");
  const [{ roles, moderates }, airlock] = [userOf(token), new Airlock({ url, token })];
  const trial = roles.includes("admin")
    ? airlock.words()
    : airlock.reviews({ limit: 1, space: moderates[0] });
  await trial.catch(async (error: AirlockError) => {
    throw await explain(error, url);
  });
  signIn({ ...given, url, token });
}

async function explain(error: AirlockError, url: string): Promise<Error> {
  if (error.code === "unauthorized") return new Failure(() => t("signIn.tokenRefused"), error.message);
  if (error.code === "forbidden") return new Failure(() => t("signIn.noModerator"));
  if (error.code === "bad_response") return new Failure(() => t("signIn.notAirlock", { url }), error.message);
  if (error.code !== "network") return error;
  // A CORS refusal looks like a dead server, except that a request whose answer stays unread still succeeds.
  const answer = await fetch(`${url}/health`, { mode: "no-cors", credentials: "omit" }).catch(
    () => undefined,
  );
  return new Failure(() =>
    answer ? t("signIn.originRefused", { origin: location.origin }) : t("signIn.noAnswer", { url }),
  );
}
