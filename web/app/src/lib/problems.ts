/** Words a failure in the chosen language. The server's own sentence is at most a detail. */
import { errorText } from "airlock-client";
import { chosen } from "./i18n";

// Each of these has many causes, which only the server's sentence tells apart.
const GENERAL_CODES = [
  "bad_response",
  "download_failed",
  "forbidden",
  "invalid_request",
  "unavailable",
  "wrong_status",
];

/** Any error, or the `error` of an upload or of a document's link. */
export interface Problem {
  message: string;
  code?: string;
  detail?: string;
}

/** An error of the app's own. It is worded whenever it is shown, so it follows a change of language. */
export class Failure extends Error {
  constructor(
    private readonly words: () => string,
    readonly detail?: string,
  ) {
    super();
  }

  override get message(): string {
    return this.words();
  }
}

export const problemText = (problem: Problem): string => errorText(problem, chosen.current.language);

export const problemDetail = ({ code = "", message, detail }: Problem): string | undefined =>
  GENERAL_CODES.includes(code) ? message : detail;
