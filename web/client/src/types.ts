import type { components } from "./schema.js";

type Schemas = components["schemas"];

export type Upload = Schemas["Upload"];
export type UploadWithTarget = Schemas["UploadWithTarget"];
export type NewUpload = Schemas["NewUpload"];
export type Limits = Schemas["Limits"];
// The description marks a field that has a default as optional, but the API sends every count.
export type ImportedDocument = Schemas["Document"] & { counts: Required<Schemas["Counts"]> };
export type DocumentChange = Schemas["NewDocument"];
export type ListedDocument = Schemas["ListedDocument"] & Pick<ImportedDocument, "counts">;
export type DocumentPlan = Schemas["DryRun"];
export type FileTargets = Schemas["FileTargets"];
export type Sharing = Schemas["SharingChange"];
export type Decision = Schemas["NewDecision"];
export type HistoryEntry = Schemas["HistoryEntry"];
export type BlocklistEntry = Schemas["BlocklistEntry"];
export type Job = Schemas["Job"];
export type Destination = Schemas["NewCopy"];
export type Policy = Required<Schemas["Policy"]>;
export type PolicyChange = Schemas["NewPolicy"];
export type Words = Schemas["Words"];
export type WordsChange = Schemas["NewWords"];
export type TextCheck = Schemas["TextCheck"];
export type Account = Schemas["Account"];
export type Suspension = Schemas["Suspension"];
export type NewSuspension = Schemas["NewSuspension"];
export type Takedown = Schemas["Takedown"];
export type NewTakedown = Schemas["NewTakedown"];
export type NewRescan = Schemas["NewRescan"];
export type Usage = Schemas["Usage"];
export type UsageDay = Schemas["UsageDay"];
export type TopStorage = Schemas["TopStorage"];
export type KeptUpload = Schemas["KeptUpload"];
/** What a person may give as the reason for a rejection, a suspension or a report. */
export type Reason = NewSuspension["reason"];
export type Problem = Schemas["Problem"];
export type Status = Upload["status"];

export interface Page<Item> {
  items: Item[];
  next_cursor: string | null;
}

export interface ReviewPage extends Page<Upload> {
  /** The length of the whole list, under its filters. */
  total: number;
}

export interface Paging {
  cursor?: string;
  limit?: number;
}

/** A space's approved files or, without `space`, the caller's own uploads. With `owner`, that user's in any status. */
export type UploadFilter = {
  owner?: string;
  /** With `shared`, a space's files are listed by when its members could first see each. */
  order?: "created" | "shared";
} & ({ space: string; status?: never } | { space?: never; status?: Status });

/** The files that wait for a moderator or, with `status`, the latest rejections. */
export interface ReviewFilter {
  status?: "rejected";
  /** Only this space's. Default: all that the caller moderates. */
  space?: string;
  /** With `priority`, the gravest and most reported come first. Default: `oldest`. */
  order?: "oldest" | "priority";
  /** Only those that are kept back for it. `reported` also takes in those that are still shown. */
  reason?: string;
  /** A `file.kind`. */
  kind?: string;
  owner?: string;
}

interface EventOf<Type, Data> {
  type: Type;
  timestamp: string;
  audience: "owner" | "space" | "moderators";
  data: Data;
}

/** Later versions of Airlock may add types. */
export type AirlockEvent =
  | EventOf<"upload.updated", Upload>
  | EventOf<"upload.withdrawn", Pick<Upload, "id" | "version" | "space">>
  | EventOf<"upload.reported", Upload & { report_count: number; revision: number }>
  | EventOf<"upload.progress", Pick<Upload, "id" | "version" | "progress">>
  | EventOf<"account.updated", Pick<Account, "owner" | "suspension"> & { version: number }>
  | EventOf<
      "document.updated",
      Omit<ImportedDocument, "remote" | "markdown" | "links" | "skipped" | "warnings">
    >;

/** Whether the upload is still waiting for its bytes. */
export const isUnfinished = ({ status }: Upload): boolean =>
  status === "pending" || status === "uploading" || status === "paused";

/** When storage is slow, `complete` can answer before the upload has even become `processing`. */
export const hasOutcome = (upload: Upload): boolean =>
  upload.status !== "processing" && !isUnfinished(upload);
