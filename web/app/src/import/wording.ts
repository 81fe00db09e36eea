import type { DocumentChange, ImportedDocument, Upload } from "airlock-client";
import { formatBytes } from "../lib/formats";
import { byCode, sentences, t } from "../lib/i18n";
import { Failure, problemText } from "../lib/problems";
import { explain, sentenceCase } from "../lib/words";

export type Link = ImportedDocument["links"][number];
type Skipped = ImportedDocument["skipped"][number];

/** Who may open a document's files, as one value that a `<select>` can hold. */
export type Audience = "public" | "private" | `space:${string}`;

export const audienceOf = ({
  visibility,
  space,
}: Pick<ImportedDocument, "visibility" | "space">): Audience =>
  visibility === "space" ? `space:${space}` : visibility;

export const sharingFor = (audience: Audience): Pick<DocumentChange, "visibility" | "space"> =>
  audience === "public" || audience === "private"
    ? { visibility: audience, space: null }
    : { visibility: "space", space: audience.slice("space:".length) };

export function audienceName(audience: Audience): string {
  const { space } = sharingFor(audience);
  if (space) return t("audience.members", { group: sentenceCase(space) });
  return t(audience === "public" ? "audience.anyone" : "audience.onlyYou");
}

export function audienceHint(audience: Audience): string {
  if (audience === "public") return t("audience.publicHint");
  return sentences(audience !== "private" && t("audience.feedHint"), t("audience.signInHint"));
}

const NOT_SENT = ["relative_address", "outside_prefix", "no_converter"];

/** The API's remedies name its fields, and these name the screen's controls. */
export const skipText = ({ code, reason }: Skipped): string =>
  NOT_SENT.includes(code) ? t("result.notSent") : (byCode("skip", code) ?? reason);

/** Why a link does not open. A verdict's reason is in the link's upload. */
export function troubleText({ status, error }: Link, upload: Upload | null | undefined): string {
  if (status === "deleted") return t("result.deletedFile");
  if (error) return problemText(error);
  return upload && (status === "review" || status === "rejected") ? explain(upload) : "";
}

/** The usual sentences for these two codes speak of one file. */
export function importError(error: Error & { code?: string }): Error {
  if (error.code === "too_large") return new Failure(() => t("editor.tooLarge"), error.message);
  return error.code === "not_found" ? new Failure(() => t("editor.notFound"), error.message) : error;
}

const ORDER = ["failed", "deleted", "rejected", "review", "pending"];
const rank = ({ status }: Link) => (ORDER.includes(status) ? ORDER.indexOf(status) : ORDER.length);

export const troublesFirst = (links: Link[]): Link[] =>
  [...links].sort((one, other) => rank(one) - rank(other));

const DATA = /(data:[\w/+.;=-]{0,200},)([A-Za-z0-9+/=%\r\n]+)/gi;
const LONGEST_DATA_SHOWN = 80;

/** The text for reading, with the size of each embedded file in place of its data. */
export const withoutData = (text: string): string =>
  text.replace(DATA, (whole, header: string, data: string) =>
    data.length > LONGEST_DATA_SHOWN ? `${header}[${formatBytes(data.length * 0.75)}…]` : whole,
  );
