export { Airlock, type AirlockOptions } from "./airlock.js";
export type { DocumentFiles } from "./document-files.js";
export { AirlockError } from "./errors.js";
export type { TokenSource } from "./http.js";
export type { ListWatch, UploadList } from "./list-watch.js";
export type { ConnectionState } from "./live.js";
export { en, type Messages } from "./messages/en.js";
export { chooseMessages, delayText, errorText, reasonText } from "./messages/lookup.js";
export { zhCN } from "./messages/zh-CN.js";
export type { OutboxItem, Stage } from "./outbox-items.js";
export type { Outbox, OutboxState } from "./outbox.js";
export type { Readable, Unsubscribe } from "./store.js";
export type { Phase, TaskState, UploadOptions, UploadTask } from "./task.js";
export { isUnfinished } from "./types.js";
export type {
  Account,
  AirlockEvent,
  BlocklistEntry,
  Decision,
  Destination,
  DocumentChange,
  DocumentPlan,
  HistoryEntry,
  ImportedDocument,
  Job,
  KeptUpload,
  Limits,
  ListedDocument,
  NewRescan,
  NewSuspension,
  NewTakedown,
  Page,
  Paging,
  Policy,
  PolicyChange,
  Reason,
  ReviewFilter,
  ReviewPage,
  Sharing,
  Status,
  Suspension,
  Takedown,
  TextCheck,
  TopStorage,
  Upload,
  UploadFilter,
  Usage,
  UsageDay,
  Words,
  WordsChange,
} from "./types.js";
export type { Watch, WatchState } from "./watch.js";
