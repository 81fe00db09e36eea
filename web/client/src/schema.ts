// Generated from the OpenAPI description by `npm run types`. Do not edit.

export type paths = Record<string, never>;
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /** Account */
        Account: {
            /** Owner */
            owner: string;
            /**
             * Bytes
             * @description What counts against the quota.
             */
            bytes: number;
            /**
             * Files
             * @description The uploads that are not deleted.
             */
            files: number;
            /**
             * Rejected
             * @description The uploads that are rejected, or were when they were deleted.
             */
            rejected: number;
            suspension: components["schemas"]["Suspension"] | null;
            /** @description For an admin only. */
            hold?: components["schemas"]["Hold"] | null;
        };
        /** Appeal */
        Appeal: {
            /** Message */
            message: string;
            /**
             * At
             * Format: date-time
             */
            at: string;
        };
        /** Backlog */
        Backlog: {
            /** Moderation */
            moderation: number;
            /** Heavy */
            heavy: number;
            /** Imports */
            imports: number;
            /** Webhooks */
            webhooks: number;
            /** Jobs */
            jobs: number;
        };
        /** BlocklistEntry */
        BlocklistEntry: {
            /** Id */
            id: string;
            /** Sha256 */
            sha256: string;
            /**
             * Is List
             * @description Whether it is an imported list, whose `sha256` only repeats its id.
             */
            is_list: boolean;
            /** Upload Id */
            upload_id: string | null;
            /** Note */
            note: string | null;
            /** By */
            by: string | null;
            /**
             * Created At
             * Format: date-time
             */
            created_at: string;
        };
        /** BlocklistPage */
        BlocklistPage: {
            /** Items */
            items: components["schemas"]["BlocklistEntry"][];
            /** Next Cursor */
            next_cursor: string | null;
        };
        /** Budget */
        Budget: {
            /**
             * Limit
             * @description DAILY_BUDGET, in dollars.
             */
            limit: number;
            /**
             * Used
             * @description What this UTC day has spent, or has set aside for its next calls.
             */
            used: number;
            /**
             * Is Nearly Used
             * @description Whether four fifths of it are used.
             */
            is_nearly_used: boolean;
        };
        /** Counts */
        Counts: {
            /**
             * Total
             * @default 0
             */
            total?: number;
            /**
             * Pending
             * @default 0
             */
            pending?: number;
            /**
             * Approved
             * @default 0
             */
            approved?: number;
            /**
             * Review
             * @default 0
             */
            review?: number;
            /**
             * Rejected
             * @default 0
             */
            rejected?: number;
            /**
             * Failed
             * @default 0
             */
            failed?: number;
        };
        /** Document */
        Document: {
            /** Key */
            key: string;
            /** Owner */
            owner: string;
            /** Space */
            space: string | null;
            visibility: components["schemas"]["Visibility"];
            /** Version */
            version: number;
            status: components["schemas"]["DocumentStatus"];
            counts: components["schemas"]["Counts"];
            /** Remote */
            remote: boolean;
            /**
             * Markdown
             * @description As sent until the status is completed, and then rewritten.
             */
            markdown: string;
            /** Links */
            links: components["schemas"]["DocumentLink"][];
            /** Skipped */
            skipped: components["schemas"]["Skipped"][];
            /** Warnings */
            warnings: components["schemas"]["DocumentWarning"][];
        };
        /** DocumentLink */
        DocumentLink: {
            /**
             * Source
             * @description The address as first written. A long data: URI is cut short.
             */
            source: string;
            /** Name */
            name: string;
            /** Upload Id */
            upload_id: string;
            /** Preview Url */
            preview_url: string;
            /** @description The upload's; pending until it has an outcome. */
            status: components["schemas"]["Status"];
            error: components["schemas"]["UploadError"] | null;
            /**
             * Delayed
             * @description Why it is still pending: service_unavailable or budget. An open list.
             */
            delayed: string | null;
        };
        /** DocumentPage */
        DocumentPage: {
            /** Items */
            items: components["schemas"]["ListedDocument"][];
            /** Next Cursor */
            next_cursor: string | null;
        };
        /**
         * DocumentStatus
         * @enum {string}
         */
        DocumentStatus: "importing" | "completed" | "deleted";
        /** DocumentWarning */
        DocumentWarning: {
            /** Line */
            line: number;
            code: components["schemas"]["WarningCode"];
            /** Message */
            message: string;
        };
        /** DryRun */
        DryRun: {
            /** Links */
            links: components["schemas"]["PlannedLink"][];
            /** Skipped */
            skipped: components["schemas"]["Skipped"][];
            /** Warnings */
            warnings: components["schemas"]["DocumentWarning"][];
        };
        /** Erasure */
        Erasure: {
            /** Id */
            id: string;
            /**
             * Status
             * @enum {string}
             */
            status: "running" | "deferred" | "completed";
        };
        /** File */
        File: {
            /** Url */
            url: string;
            /** Thumbnail Url */
            thumbnail_url: string | null;
            /**
             * Expires At
             * Format: date-time
             */
            expires_at: string;
            /**
             * Kind
             * @description image, video, audio, text, pdf, office, archive or other. An open list.
             */
            kind: string;
            /** Content Type */
            content_type: string;
            /** Size */
            size: number;
            /**
             * Sha256
             * @description Of the served copy.
             */
            sha256: string | null;
            /**
             * Stripped
             * @description Whether the served copy is known to hold no hidden metadata.
             */
            stripped: boolean;
            /** Width */
            width: number | null;
            /** Height */
            height: number | null;
            /**
             * Duration
             * @description In seconds, for video and audio.
             */
            duration: number | null;
            /**
             * Animated
             * @description Whether it is a picture that moves.
             */
            animated: boolean;
            /** Placeholder */
            placeholder: string | null;
            /**
             * Variants
             * @description The sizes that were asked for, if it is a picture.
             */
            variants: {
                [key: string]: components["schemas"]["Variant"];
            };
        };
        /** FileTargets */
        FileTargets: {
            /**
             * Targets
             * @description By SHA-256, for the files that still have to be sent.
             */
            targets: {
                [key: string]: components["schemas"]["Target"];
            };
        };
        /** Finding */
        Finding: {
            /**
             * Check
             * @description Such as content_safety, blocklist or words. An open list.
             */
            check: string;
            /**
             * Category
             * @description An open list.
             */
            category: string;
            /**
             * Severity
             * @description From 1 to 7.
             */
            severity: number;
            /**
             * View
             * @description Null for a finding about the file as a whole.
             */
            view: string | null;
        };
        /** Hashes */
        Hashes: {
            /** Hashes */
            hashes: string[];
        };
        /** Health */
        Health: {
            /**
             * Status
             * @constant
             */
            status: "ok";
        };
        /** HistoryEntry */
        HistoryEntry: {
            /** Version */
            version: number;
            /**
             * At
             * Format: date-time
             */
            at: string;
            status: components["schemas"]["Status"];
            /** Action */
            action: string;
            /**
             * Actor
             * @description Null where Airlock itself acted.
             */
            actor: string | null;
            /** Note */
            note: string | null;
            moderation: components["schemas"]["Moderation"] | null;
            error: components["schemas"]["UploadError"] | null;
        };
        /** HistoryPage */
        HistoryPage: {
            /** Items */
            items: components["schemas"]["HistoryEntry"][];
            /** Next Cursor */
            next_cursor: string | null;
        };
        /** Hold */
        Hold: {
            /** Note */
            note: string;
            /** By */
            by: string;
            /**
             * At
             * Format: date-time
             */
            at: string;
        };
        /** Job */
        Job: {
            /** Id */
            id: string;
            /**
             * Kind
             * @description Such as rescan, takedown, takedown_undo or erasure. An open list.
             */
            kind: string;
            /**
             * Status
             * @enum {string}
             */
            status: "running" | "deferred" | "completed";
            /**
             * Seen
             * @description How many records it has looked at.
             */
            seen: number;
            /** Changed */
            changed: number;
            /**
             * Sample
             * @description Up to 20 ids of what it has changed, until an hour after its end.
             */
            sample: string[];
        };
        /** KeptOriginal */
        KeptOriginal: {
            /** Name */
            name: string | null;
            /** Size */
            size: number | null;
            /** Sha256 */
            sha256: string | null;
            /**
             * Url
             * @description Short-lived. It is downloaded as plain bytes.
             */
            url: string;
        };
        /** KeptUpload */
        KeptUpload: {
            /** Id */
            id: string;
            status: components["schemas"]["Status"];
            /** Space */
            space: string | null;
            visibility: components["schemas"]["Visibility"];
            /**
             * Created At
             * Format: date-time
             */
            created_at: string;
            /**
             * Originals
             * @description One, or none if it is no longer kept.
             */
            originals: components["schemas"]["KeptOriginal"][];
            /** History */
            history: components["schemas"]["HistoryEntry"][];
        };
        /** KeptUploadPage */
        KeptUploadPage: {
            /** Items */
            items: components["schemas"]["KeptUpload"][];
            /** Next Cursor */
            next_cursor: string | null;
        };
        /** Limits */
        Limits: {
            /** Max Upload Bytes */
            max_upload_bytes: number;
            /** Max Open Uploads */
            max_open_uploads: number;
            /** Max Metadata Bytes */
            max_metadata_bytes: number;
            /** Max Image Pixels */
            max_image_pixels: number;
            /** Upload Url Seconds */
            upload_url_seconds: number;
            /** Read Url Seconds */
            read_url_seconds: number;
            /** Upload Expiry Seconds */
            upload_expiry_seconds: number;
            /** Max Video Seconds */
            max_video_seconds: number;
            /** Checks Per Hour */
            checks_per_hour: number;
            /**
             * Variants
             * @description The names that an upload may ask for.
             */
            variants: string[];
            /** Scans For Malware */
            scans_for_malware: boolean;
            /**
             * Kinds
             * @description Files of any other kind are rejected.
             */
            kinds: string[];
            /**
             * Thresholds
             * @description The site's, as `review` and `reject`. Null unless the caller may set a space's policy.
             */
            thresholds: {
                [key: string]: components["schemas"]["Thresholds"];
            } | null;
            quota: components["schemas"]["QuotaUse"];
            /**
             * Budget Is Nearly Used
             * @description Whether four fifths of the day's budget are used. For the site's moderators and admins.
             */
            budget_is_nearly_used: boolean | null;
        };
        /**
         * ListedDocument
         * @description Its counts are those of its latest version, and do not follow each file.
         */
        ListedDocument: {
            /** Key */
            key: string;
            /** Owner */
            owner: string;
            /** Space */
            space: string | null;
            visibility: components["schemas"]["Visibility"];
            /** Version */
            version: number;
            status: components["schemas"]["DocumentStatus"];
            counts: components["schemas"]["Counts"];
            /**
             * Title
             * @description The first heading, or else the first words.
             */
            title: string | null;
            /**
             * Created At
             * @description Null for a document that the first release stored.
             */
            created_at: string | null;
        };
        /** LocalFile */
        LocalFile: {
            /**
             * Path
             * @description As `skipped` gives it.
             */
            path: string;
            /** Size */
            size: number;
            /** Sha256 */
            sha256: string;
        };
        /** LocalFiles */
        LocalFiles: {
            /** Files */
            files: components["schemas"]["LocalFile"][];
        };
        /**
         * Mark
         * @description A part of a passage, in Unicode code points. `end` is just past it.
         */
        Mark: {
            /** Start */
            start: number;
            /** End */
            end: number;
        };
        /** Moderation */
        Moderation: {
            /**
             * By
             * @description service, blocklist, policy or moderator
             */
            by: string;
            /**
             * Reason
             * @description The category that decided, or another cause. An open list.
             */
            reason: string | null;
            /**
             * Message
             * @description What the moderator wrote to the owner.
             */
            message: string | null;
            /**
             * View
             * @description The picture or passage that decided, such as 'page 3'.
             */
            view: string | null;
            /**
             * Cause
             * @description Why it could not be judged, or which rule of its space applies.
             */
            cause: string | null;
            views: components["schemas"]["Views"];
            /** @description The highest of all views; null if none was judged. */
            severities: components["schemas"]["Severities"] | null;
            /**
             * Findings
             * @description The gravest first; at most five for each check and category.
             */
            findings: components["schemas"]["Finding"][];
            /**
             * Unchecked
             * @description What is served without being judged: frames, sound, picture_text. An open list.
             */
            unchecked: string[];
        };
        /** NewAppeal */
        NewAppeal: {
            /** Message */
            message: string;
        };
        /** NewCopy */
        NewCopy: {
            /** Space */
            space?: string | null;
            visibility?: components["schemas"]["Visibility"] | null;
        };
        /** NewDecision */
        NewDecision: {
            /**
             * Verdict
             * @enum {string}
             */
            verdict: "approve" | "reject";
            /** Version */
            version: number;
            /** Note */
            note?: string | null;
            /**
             * Reason
             * @description For a rejection: spam, scam, harassment, privacy, copyright, illegal, other, or a classifier's category. Without it, the file keeps the reason that held it.
             */
            reason?: string | null;
            /**
             * Message
             * @description Shown to the owner.
             */
            message?: string | null;
            /**
             * Block
             * @default false
             */
            block?: boolean;
            /**
             * Revision
             * @description An approval dismisses only the reports up to this one.
             */
            revision?: number | null;
        };
        /**
         * NewDocument
         * @description On a later PUT, a field that is left out is unchanged.
         */
        NewDocument: {
            /** Markdown */
            markdown: string;
            /** @description This or space is required the first time. */
            visibility?: components["schemas"]["Visibility"] | null;
            /** Space */
            space?: string | null;
            /**
             * Remote
             * @description Also import images at other http(s) addresses.
             * @default false
             */
            remote?: boolean;
            /**
             * Source Prefix
             * @description A folder inside IMPORT_PATH_PREFIX.
             */
            source_prefix?: string | null;
            /**
             * Base
             * @description The document's folder on the converter, against which relative addresses are resolved.
             */
            base?: string | null;
            /**
             * Files
             * @description The files that were sent with it. They go before base.
             */
            files?: components["schemas"]["LocalFile"][] | null;
            /**
             * Link Template
             * @description Such as /attachments/{id}, written in place of preview_url.
             */
            link_template?: string | null;
            /**
             * Keep Failed Links
             * @description Leave a link that could not be fetched as it was.
             * @default false
             */
            keep_failed_links?: boolean;
            /**
             * Version
             * @description The one that was read, or 0 for a new document. 409 if it has been edited since.
             */
            version?: number | null;
        };
        /** NewErasure */
        NewErasure: {
            /** Owner */
            owner?: string | null;
            /** Space */
            space?: string | null;
        };
        /** NewHashes */
        NewHashes: {
            /**
             * Kind
             * @enum {string}
             */
            kind: "sha256" | "pdq";
            /** Hashes */
            hashes: string[];
            /** Note */
            note?: string | null;
        };
        /** NewHold */
        NewHold: {
            /** Note */
            note: string;
        };
        /**
         * NewPolicy
         * @description It replaces the whole policy. A severity is one number, or a number for each of some categories.
         */
        NewPolicy: {
            /** Review Severity */
            review_severity?: number | {
                [key: string]: number;
            } | null;
            /** Reject Severity */
            reject_severity?: number | {
                [key: string]: number;
            } | null;
            /**
             * Hold All
             * @description Hold every file for a moderator.
             */
            hold_all?: boolean | null;
            /**
             * Hold Qr Codes
             * @description Hold every file that shows a QR code.
             */
            hold_qr_codes?: boolean | null;
            /**
             * Kinds
             * @description Files of any other kind are rejected.
             */
            kinds?: ("image" | "video" | "audio" | "text" | "pdf" | "office" | "archive" | "other")[] | null;
            /**
             * Max Bytes
             * @description Larger files are rejected.
             */
            max_bytes?: number | null;
            /**
             * Words
             * @description One in a name or a passage holds the file.
             */
            words?: string[] | null;
            /**
             * Version
             * @description The one that was read. Any other gets 409.
             */
            version?: number | null;
        };
        /** NewReport */
        NewReport: {
            /** Reason */
            reason: string;
            /** Category */
            category?: ("spam" | "scam" | "harassment" | "privacy" | "copyright" | "illegal" | "other" | "hate" | "self_harm" | "sexual" | "violence") | null;
        };
        /** NewRescan */
        NewRescan: {
            /** Space */
            space?: string | null;
            /** Owner */
            owner?: string | null;
            /**
             * Since
             * @description Only the files that were created from then on.
             */
            since?: string | null;
            /**
             * Dry Run
             * @description Change nothing, and count what would change.
             * @default false
             */
            dry_run?: boolean;
        };
        /** NewSuspension */
        NewSuspension: {
            /**
             * Reason
             * @enum {string}
             */
            reason: "spam" | "scam" | "harassment" | "privacy" | "copyright" | "illegal" | "other" | "hate" | "self_harm" | "sexual" | "violence";
            /**
             * Message
             * @description Shown to the owner.
             */
            message?: string | null;
            /**
             * Until
             * @description Without it, it lasts until it is lifted.
             */
            until?: string | null;
        };
        /** NewTakedown */
        NewTakedown: {
            /** Owner */
            owner: string;
            /**
             * Space
             * @description Only the files that are posted there.
             */
            space?: string | null;
            /**
             * Reason
             * @enum {string}
             */
            reason: "spam" | "scam" | "harassment" | "privacy" | "copyright" | "illegal" | "other" | "hate" | "self_harm" | "sexual" | "violence";
            /**
             * Message
             * @description Shown to the owner.
             */
            message?: string | null;
        };
        /** NewTextCheck */
        NewTextCheck: {
            /** Text */
            text: string;
            /**
             * Space
             * @description Its words and thresholds apply too.
             */
            space?: string | null;
        };
        /** NewUpload */
        NewUpload: {
            /**
             * Name
             * @description Reduced to a safe base name of 255 characters at most.
             */
            name: string;
            /** Size */
            size: number;
            /**
             * Content Type
             * @description Only a hint: the bytes decide.
             */
            content_type?: string | null;
            /** Sha256 */
            sha256?: string | null;
            /** Md5 */
            md5?: string | null;
            /** Space */
            space?: string | null;
            visibility?: components["schemas"]["Visibility"] | null;
            /** Metadata */
            metadata?: {
                [key: string]: unknown;
            } | null;
            /**
             * Variants
             * @description Names from IMAGE_VARIANTS.
             */
            variants?: string[] | null;
            /**
             * Discard After
             * @description Seconds until it is deleted, unless it is shared or kept.
             */
            discard_after?: number | null;
            /**
             * Keep Metadata
             * @description Serve a document or an archive byte for byte.
             * @default false
             */
            keep_metadata?: boolean;
            /**
             * Owner
             * @description For an admin: whose upload it is.
             */
            owner?: string | null;
            /**
             * Created At
             * @description For an admin.
             */
            created_at?: string | null;
            /**
             * Trusted
             * @description For an admin: skip the paid checks and the review list.
             * @default false
             */
            trusted?: boolean;
        };
        /** NewWords */
        NewWords: {
            /** Words */
            words: string[];
            /**
             * Version
             * @description The one that was read. Any other gets 409.
             */
            version?: number | null;
        };
        /** Parts */
        Parts: {
            /** Size */
            size: number;
            /** Count */
            count: number;
            /** Missing */
            missing: number[];
        };
        /** PlannedLink */
        PlannedLink: {
            /** Source */
            source: string;
            /**
             * Action
             * @description keep: it has its upload already.
             * @enum {string}
             */
            action: "import" | "keep" | "refuse";
            /** Reason */
            reason: string | null;
        };
        /** Poison */
        Poison: {
            /** Moderation */
            moderation: number;
            /** Heavy */
            heavy: number;
            /** Imports */
            imports: number;
            /** Webhooks */
            webhooks: number;
            /** Jobs */
            jobs: number;
            /** Blob Trigger */
            blob_trigger: number;
        };
        /**
         * Policy
         * @description A member sees only `kinds` and `max_bytes`, and the other fields are null.
         */
        Policy: {
            /** Review Severity */
            review_severity?: number | {
                [key: string]: number;
            } | null;
            /** Reject Severity */
            reject_severity?: number | {
                [key: string]: number;
            } | null;
            /** Hold All */
            hold_all?: boolean | null;
            /** Hold Qr Codes */
            hold_qr_codes?: boolean | null;
            /** Kinds */
            kinds?: string[] | null;
            /** Max Bytes */
            max_bytes?: number | null;
            /** Words */
            words?: string[] | null;
            /** Version */
            version?: number | null;
        };
        /** Progress */
        Progress: {
            /** Bytes */
            bytes: number;
            /** Percent */
            percent: number;
        };
        /** QuotaUse */
        QuotaUse: {
            /** Limit */
            limit: number;
            /** Used */
            used: number;
        };
        /** RealtimeScope */
        RealtimeScope: {
            /** Spaces */
            spaces?: string[] | null;
        };
        /** RealtimeToken */
        RealtimeToken: {
            /** Url */
            url: string;
            /** Token */
            token: string;
        };
        /** Report */
        Report: {
            /** Reason */
            reason: string;
            /** Category */
            category: string | null;
            /**
             * At
             * Format: date-time
             */
            at: string;
            /** Revision */
            revision: number;
        };
        /** Review */
        Review: {
            /**
             * Since
             * @description When it joined the review list; null if it is not on it.
             */
            since: string | null;
            /**
             * Priority
             * @description Its highest severity, and one for each reporter. Likewise.
             */
            priority: number | null;
            /**
             * Kind
             * @description As `file.kind`, while it is on the list of reviews or of rejections.
             */
            kind: string | null;
            /**
             * Url
             * @description Short-lived, and safe to open. Null if no original is kept.
             */
            url: string | null;
            /** Content Type */
            content_type: string | null;
            /**
             * Reports
             * @description The first 100 of the open ones.
             */
            reports: components["schemas"]["Report"][];
            /** Report Count */
            report_count: number;
            /** @description Only while it is open. */
            appeal: components["schemas"]["Appeal"] | null;
            /**
             * Revision
             * @description Rises with each report and appeal.
             */
            revision: number;
            /**
             * Views
             * @description What the checks saw, the deciding view first. Only in a read of one upload.
             */
            views: components["schemas"]["View"][] | null;
            /** @description What blocks these bytes. Only in a read of one upload. */
            block: components["schemas"]["BlocklistEntry"] | null;
            /** @description The entry that it looks like. Likewise. */
            resembles: components["schemas"]["BlocklistEntry"] | null;
            /**
             * Matches
             * @description The listed words and the malware signatures that were found.
             */
            matches: string[];
            /**
             * Stripped
             * @description What `file.stripped` would be after an approval, if known.
             */
            stripped: boolean | null;
            /**
             * Can Decide
             * @description False if a space's moderator must leave it to the site's.
             */
            can_decide: boolean;
        };
        /** ReviewPage */
        ReviewPage: {
            /** Items */
            items: components["schemas"]["Upload"][];
            /** Next Cursor */
            next_cursor: string | null;
            /**
             * Total
             * @description The length of the whole list, under the same filters.
             */
            total: number;
        };
        /** Sandbox */
        Sandbox: {
            /**
             * Seccomp
             * @description Whether decoders can open no socket, and start or signal no program.
             */
            seccomp: boolean;
            /**
             * Landlock
             * @description Whether decoders can open only their own code, fonts, models and job.
             */
            landlock: boolean;
        };
        /** Severities */
        Severities: {
            /** Hate */
            hate: number;
            /** Self Harm */
            self_harm: number;
            /** Sexual */
            sexual: number;
            /** Violence */
            violence: number;
        };
        /** SharingChange */
        SharingChange: {
            /** Space */
            space?: string | null;
            visibility?: components["schemas"]["Visibility"] | null;
            /**
             * Keep
             * @description Cancel `discard_after`.
             * @default false
             */
            keep?: boolean;
            /**
             * Read Version
             * @description The version that the owner has been shown. Its `notice` becomes read.
             */
            read_version?: number | null;
        };
        /**
         * SkipCode
         * @enum {string}
         */
        SkipCode: "relative_address" | "other_site" | "outside_prefix" | "no_converter" | "web_page" | "embedded_download" | "unknown_scheme" | "not_a_link" | "indented";
        /** Skipped */
        Skipped: {
            /** Source */
            source: string;
            /** Line */
            line: number;
            code: components["schemas"]["SkipCode"];
            /**
             * Reason
             * @description Why it was not imported, and the remedy.
             */
            reason: string;
            /**
             * Path
             * @description The path in `files` under which it would be imported, if any.
             */
            path: string | null;
        };
        /** Stats */
        Stats: {
            /** @description Messages in each queue, approximately. */
            backlog: components["schemas"]["Backlog"];
            /** @description Poison messages that their handlers have not yet taken. */
            poison: components["schemas"]["Poison"];
            /**
             * Oldest Waiting Seconds
             * @description The longest that a file has waited for a worker.
             */
            oldest_waiting_seconds: number | null;
            /** @description Null if DAILY_BUDGET is 0. */
            budget: components["schemas"]["Budget"] | null;
            undelivered: components["schemas"]["Undelivered"];
            /** Oldest Review Seconds */
            oldest_review_seconds: number | null;
            /**
             * Waiting For Review
             * @description The length of the review list.
             */
            waiting_for_review: number;
            /**
             * Waiting For Budget
             * @description Files that wait for the day's budget or a user's limit.
             */
            waiting_for_budget: number;
            /**
             * Prices
             * @description PRICES, in dollars.
             */
            prices: {
                [key: string]: number;
            };
            /**
             * Retryable
             * @description Up to 100 uploads that failed with processing_failed.
             */
            retryable: string[];
        };
        /**
         * Status
         * @enum {string}
         */
        Status: "pending" | "uploading" | "paused" | "processing" | "approved" | "review" | "rejected" | "failed" | "deleted";
        /** StorageUse */
        StorageUse: {
            /** Id */
            id: string;
            /** Bytes */
            bytes: number;
            /** Files */
            files: number;
        };
        /** Suspension */
        Suspension: {
            /** Reason */
            reason: string;
            /** Message */
            message: string | null;
            /**
             * Until
             * @description Null if it lasts until it is lifted.
             */
            until: string | null;
            /**
             * At
             * Format: date-time
             */
            at: string;
        };
        /** Takedown */
        Takedown: {
            /**
             * Id
             * @description Also the id of its job.
             */
            id: string;
            /** Owner */
            owner: string;
            /** Space */
            space: string | null;
            /** Reason */
            reason: string;
            /** Message */
            message: string | null;
            /** By */
            by: string;
            /**
             * Created At
             * Format: date-time
             */
            created_at: string;
            /** Undone */
            undone: boolean;
            /**
             * Undo Job
             * @description The id of the job that undoes it.
             */
            undo_job: string | null;
        };
        /** TakedownPage */
        TakedownPage: {
            /** Items */
            items: components["schemas"]["Takedown"][];
            /** Next Cursor */
            next_cursor: string | null;
        };
        /** Target */
        Target: {
            /** Url */
            url: string;
            /** Headers */
            headers: {
                [key: string]: string;
            };
            /**
             * Expires At
             * Format: date-time
             */
            expires_at: string;
        };
        /** TextCheck */
        TextCheck: {
            /**
             * Verdict
             * @enum {string}
             */
            verdict: "approved" | "review" | "rejected";
            /**
             * Reason
             * @description As in an upload's `moderation`.
             */
            reason: string | null;
            /** Findings */
            findings: components["schemas"]["Finding"][];
        };
        /** Thresholds */
        Thresholds: {
            /**
             * General
             * @description For each category that has none of its own.
             */
            general: number;
            /** By Category */
            by_category: {
                [key: string]: number;
            };
        };
        /** TopStorage */
        TopStorage: {
            /** Items */
            items: components["schemas"]["StorageUse"][];
        };
        /**
         * Undelivered
         * @description The uploads, documents and accounts that have an event to try again. A count stops at 1,000.
         */
        Undelivered: {
            /** Webhooks */
            webhooks: number;
            /** Oldest Webhook Seconds */
            oldest_webhook_seconds: number | null;
            /** Pushes */
            pushes: number;
            /** Oldest Push Seconds */
            oldest_push_seconds: number | null;
        };
        /** Upload */
        Upload: {
            /** Id */
            id: string;
            /** Version */
            version: number;
            status: components["schemas"]["Status"];
            /** Owner */
            owner: string;
            /** Space */
            space: string | null;
            visibility: components["schemas"]["Visibility"];
            /** Document Key */
            document_key: string | null;
            /**
             * Copied From
             * @description The upload that this one was forwarded from.
             */
            copied_from: string | null;
            /** Name */
            name: string | null;
            /** Size */
            size: number | null;
            /** Sha256 */
            sha256: string | null;
            /** Metadata */
            metadata: {
                [key: string]: unknown;
            } | null;
            /** Preview Url */
            preview_url: string;
            progress: components["schemas"]["Progress"];
            parts: components["schemas"]["Parts"];
            moderation: components["schemas"]["Moderation"] | null;
            file: components["schemas"]["File"] | null;
            error: components["schemas"]["UploadError"] | null;
            /**
             * Delayed
             * @description Why the verdict is late: service_unavailable or budget. An open list.
             */
            delayed: string | null;
            /**
             * Notice
             * @description Whether its owner has been shown what has become of it. Null if that is no news.
             */
            notice: ("unread" | "read") | null;
            /** Can Appeal */
            can_appeal: boolean;
            /**
             * Own Report
             * @description What has become of the caller's report. Only in a read of one upload.
             */
            own_report: ("open" | "reviewed") | null;
            /**
             * Discard At
             * @description When it is deleted, unless it is shared or kept first.
             */
            discard_at: string | null;
            /**
             * Created At
             * Format: date-time
             */
            created_at: string;
            /**
             * Shared At
             * @description When its present audience could first see it.
             */
            shared_at: string | null;
            /**
             * Updated At
             * Format: date-time
             */
            updated_at: string;
            /** @description For moderators only. */
            review?: components["schemas"]["Review"] | null;
        };
        /** UploadError */
        UploadError: {
            /** Code */
            code: string;
            /** Message */
            message: string;
        };
        /** UploadPage */
        UploadPage: {
            /** Items */
            items: components["schemas"]["Upload"][];
            /** Next Cursor */
            next_cursor: string | null;
        };
        /** UploadWithTarget */
        UploadWithTarget: {
            /** Id */
            id: string;
            /** Version */
            version: number;
            status: components["schemas"]["Status"];
            /** Owner */
            owner: string;
            /** Space */
            space: string | null;
            visibility: components["schemas"]["Visibility"];
            /** Document Key */
            document_key: string | null;
            /**
             * Copied From
             * @description The upload that this one was forwarded from.
             */
            copied_from: string | null;
            /** Name */
            name: string | null;
            /** Size */
            size: number | null;
            /** Sha256 */
            sha256: string | null;
            /** Metadata */
            metadata: {
                [key: string]: unknown;
            } | null;
            /** Preview Url */
            preview_url: string;
            progress: components["schemas"]["Progress"];
            parts: components["schemas"]["Parts"];
            moderation: components["schemas"]["Moderation"] | null;
            file: components["schemas"]["File"] | null;
            error: components["schemas"]["UploadError"] | null;
            /**
             * Delayed
             * @description Why the verdict is late: service_unavailable or budget. An open list.
             */
            delayed: string | null;
            /**
             * Notice
             * @description Whether its owner has been shown what has become of it. Null if that is no news.
             */
            notice: ("unread" | "read") | null;
            /** Can Appeal */
            can_appeal: boolean;
            /**
             * Own Report
             * @description What has become of the caller's report. Only in a read of one upload.
             */
            own_report: ("open" | "reviewed") | null;
            /**
             * Discard At
             * @description When it is deleted, unless it is shared or kept first.
             */
            discard_at: string | null;
            /**
             * Created At
             * Format: date-time
             */
            created_at: string;
            /**
             * Shared At
             * @description When its present audience could first see it.
             */
            shared_at: string | null;
            /**
             * Updated At
             * Format: date-time
             */
            updated_at: string;
            /** @description For moderators only. */
            review?: components["schemas"]["Review"] | null;
            target: components["schemas"]["Target"];
        };
        /** Usage */
        Usage: {
            /** Days */
            days: components["schemas"]["UsageDay"][];
        };
        /** UsageCalls */
        UsageCalls: {
            /** Image */
            image: number;
            /** Text */
            text: number;
            /** Speech Seconds */
            speech_seconds: number;
        };
        /** UsageDay */
        UsageDay: {
            /**
             * Date
             * Format: date
             */
            date: string;
            /**
             * Uploads
             * @description Files that got their first verdict, imports and forwards included.
             */
            uploads: number;
            /**
             * Bytes
             * @description The size of those files.
             */
            bytes: number;
            /** Approved */
            approved: number;
            /**
             * Held
             * @description Files that began to wait for a moderator, other than by an appeal.
             */
            held: number;
            /**
             * Rejected
             * @description By reason.
             */
            rejected: {
                [key: string]: number;
            };
            /**
             * Decided By People
             * @description Moderators' decisions, and files that a takedown rejected.
             */
            decided_by_people: number;
            /** Reports */
            reports: number;
            /** Appeals */
            appeals: number;
            /** Appeals Upheld */
            appeals_upheld: number;
            calls: components["schemas"]["UsageCalls"];
            /**
             * Cost
             * @description Of the calls, in dollars, at the PRICES of that day.
             */
            cost: number;
        };
        /** Variant */
        Variant: {
            /** Url */
            url: string;
            /** Width */
            width: number;
            /** Height */
            height: number;
        };
        /** View */
        View: {
            /** Name */
            name: string;
            /**
             * Url
             * @description A picture's short-lived address.
             */
            url: string | null;
            /**
             * Text
             * @description A passage's text.
             */
            text: string | null;
            /**
             * Marks
             * @description Where the words of `matches` stand in the text, in order.
             */
            marks: components["schemas"]["Mark"][];
        };
        /** Views */
        Views: {
            /** Checked */
            checked: number;
            /** Total */
            total: number;
        };
        /**
         * Visibility
         * @enum {string}
         */
        Visibility: "private" | "space" | "public";
        /**
         * WarningCode
         * @enum {string}
         */
        WarningCode: "aligned_table" | "dead_link" | "too_many";
        /** Words */
        Words: {
            /**
             * Words
             * @description Those of BLOCKED_WORDS apply too, and are not listed here.
             */
            words: string[];
            /** Version */
            version: number;
        };
        /** Problem */
        Problem: {
            /** Status */
            status: number;
            /** Title */
            title: string;
            /**
             * Code
             * @description Stable. An open list.
             */
            code: string;
            /** Detail */
            detail: string;
            /**
             * Retry After
             * @description With a 429: Retry-After, which a page cannot read.
             * @default null
             */
            retry_after?: number | null;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export type operations = Record<string, never>;
