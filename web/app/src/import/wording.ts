import type { DocumentChange, ImportedDocument, Upload } from "airlock-client";
import { explain, formatBytes, problemText, sentenceCase } from "../lib/words";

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
  if (space) return `Members of ${sentenceCase(space)}`;
  return audience === "public" ? "Anyone with the link" : "Only you";
}

export function audienceHint(audience: Audience): string {
  if (audience === "public") return "The files are public, so their links work on any page.";
  const inFeed = audience === "private" ? "" : "The files also appear in the group’s feed. ";
  return `${inFeed}Their links need a sign-in, so an ordinary page cannot show them.`;
}

const NOT_SENT = "Its file was not sent. Choose Edit, and add the folder or ZIP that holds it.";

/** The API's remedies name its fields, and these name the screen's controls. */
const SKIPS: Partial<Record<Skipped["code"], string>> = {
  relative_address: NOT_SENT,
  outside_prefix: NOT_SENT,
  no_converter: NOT_SENT,
  other_site:
    "It stays hot-linked: readers load it from the other site, unchecked. To import it, choose Edit, and tick the box for other sites.",
};

export const skipText = ({ code, reason }: Skipped): string => SKIPS[code] ?? reason;

/** Why a link does not open. A verdict's reason is in the link's upload. */
export function troubleText({ status, error }: Link, upload: Upload | null | undefined): string {
  if (status === "deleted") return "You deleted this file.";
  if (error) return problemText(error);
  return upload && (status === "review" || status === "rejected") ? explain(upload) : "";
}

/** The API words a document's limits well, where `problemText` would speak of one file. */
export const importError = (error: Error & { code?: string }): Error =>
  error.code === "too_large" || error.code === "not_found" ? error : new Error(problemText(error));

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
