const NOT_AS_SENT = "The file did not arrive intact. Please send it again.";
const NOT_WORKING = "The server is having trouble. Please try again in a moment.";
const NOT_VALID = "The server could not accept the request.";

/** What members are told, in English. The API's own sentences are written for developers. */
export const en = {
  language: "en",

  /** By the code of an `AirlockError`, or of a failed upload's `error`. */
  errors: {
    bad_response: NOT_WORKING,
    blocklisted: "The file is on the block list.",
    cancelled: "The upload was cancelled.",
    checksum_mismatch: NOT_AS_SENT,
    download_failed: "The file could not be fetched.",
    empty_file: "The file is empty.",
    expired: "It was left unfinished for too long. Choose the file again to send it.",
    file_unreadable: "The file cannot be read. It is a folder, or was moved or changed after it was chosen.",
    forbidden: "You are not allowed to do that.",
    image_too_large: "The picture has too many pixels. Send a smaller copy.",
    insecure_page: "Sending a document’s files needs HTTPS or localhost.",
    internal_error: NOT_WORKING,
    invalid_blob: NOT_AS_SENT,
    invalid_request: NOT_VALID,
    key_reused: NOT_VALID,
    kind_not_allowed: "This kind of file is not allowed here.",
    method_not_allowed: NOT_VALID,
    network: "No answer from the server. Check your connection.",
    not_found: "The file is no longer there.",
    parts_missing: NOT_AS_SENT,
    processing_failed: "Something went wrong while it was being checked. Please send it again.",
    quota_exceeded: "There is no room for it. Delete some of your files, and send it again.",
    rate_limited: "You have done that too often in the last hour. Please try again later.",
    size_mismatch: NOT_AS_SENT,
    source_withdrawn: "The file was deleted or taken down before it could be forwarded.",
    stale_version: "It has just changed. Look at it again, and then try once more.",
    storage: NOT_WORKING,
    suspended: "You cannot do that while your account is suspended.",
    token_failed: "Your sign-in could not be confirmed. Check your connection, or sign in again.",
    too_large: "The file is too large.",
    unauthorized: "You have been signed out. Please sign in again.",
    unavailable: NOT_WORKING,
    web_page: "The address gives a web page, and not a file.",
    wrong_status: "That cannot be done with the file as it is now.",
  },

  /** By `moderation.reason`. They have no full stop, so that they can stand as labels. */
  reasons: {
    appealed: "Appealed",
    approved_before: "A moderator has approved this file before",
    blocklist: "On the block list",
    copyright: "It infringes a copyright",
    harassment: "It harasses someone",
    hate: "Flagged for hate",
    held_for_review: "Files here wait for a person’s approval",
    illegal: "It is against the law",
    kind_not_allowed: "This kind of file is not allowed here",
    malware: "It contains a virus or other harmful software",
    not_scanned: "It could not be scanned for viruses in full",
    other: "Rejected by a moderator",
    partly_checked: "Too long to check in full",
    privacy: "It exposes someone’s private details",
    qr_code: "It shows a QR code",
    rejected_before: "A moderator has rejected this file before",
    reported: "Several members have reported it",
    scam: "It is a scam",
    self_harm: "Flagged for self-harm",
    service_unavailable: "The automatic check was unavailable",
    sexual: "Flagged for sexual content",
    similar_to_blocked: "It looks like a file on the block list",
    space_policy: "This group’s rules held it",
    spam: "It is spam",
    trusted: "An admin has vouched for it",
    unchecked_sound: "Its sound could not be checked automatically",
    undecodable: "The file is damaged, and could not be checked",
    unscannable: "This kind of file cannot be checked automatically",
    violence: "Flagged for violence",
    word_list: "It has a word that is not allowed here",
  },

  /** By an upload's `delayed`. */
  delays: {
    budget:
      "Your limit for checks, or the site’s, is used up for now. Your file is safe, and will go through by itself within the hour or after midnight UTC.",
    service_unavailable:
      "The automatic check is unavailable just now. Your file is safe, and will go through by itself.",
    other: "The check is delayed. Your file is safe, and will go through by itself.",
  },

  /** The strings of the Uppy plug-in, in Uppy's own notation. */
  uppy: {
    airlockChecking: "Checking",
    airlockDelayed: "The check is delayed, and will go through by itself",
    airlockOverBudget:
      "A limit for checks is used up. It will go through within the hour or after midnight UTC",
    airlockLimited: "You have reached your hourly limit. Uploading carries on at %{time}.",
    airlockInReview: "%{file} will be shown once a moderator has approved it.",
    airlockRejected: "%{file} was rejected (%{reason}).",
    airlockDeleted: "It was cancelled or deleted somewhere else.",
    airlockNotLocal: "Only a file on this device can be sent.",
  },
};

/** All that the client says, in one language. */
export type Messages = typeof en;
