<script lang="ts" module>
  import type { Airlock, Upload } from "airlock-client";

  async function reportOutcome(airlock: Airlock, { id }: Upload): Promise<string> {
    const report = (await airlock.get(id).catch(() => undefined))?.own_report;
    if (report === "reviewed") return "A moderator has already looked at your report, and the file stays.";
    return report === "open" ? "Reported. A moderator will look at it." : "Your report was sent.";
  }

  const ACTIONS = {
    delete: {
      title: "Delete this file?",
      detail: "It disappears for everyone, and cannot be brought back.",
      verb: "Delete",
      done: "Deleted.",
      run: (airlock: Airlock, { id }: Upload) => airlock.delete(id),
    },
    report: {
      title: "Report this file",
      detail: "Reports go to the moderators. The file’s owner is not told who reported it.",
      field: "What is wrong with it?",
      verb: "Send report",
      done: reportOutcome,
      run: (airlock: Airlock, { id }: Upload, reason: string) => airlock.report(id, reason),
    },
    appeal: {
      title: "Appeal this decision",
      detail: "A moderator will look at the file. You can appeal once.",
      field: "Why should it be allowed?",
      verb: "Send appeal",
      done: "Appeal sent.",
      run: (airlock: Airlock, { id }: Upload, message: string) => airlock.appeal(id, message),
    },
    takeDown: {
      title: "Take this file down",
      detail: "It leaves the feed at once, and its links stop working.",
      field: "Note for the history",
      verb: "Take down",
      done: "Taken down.",
      run: (airlock: Airlock, { id, version }: Upload, note: string) =>
        airlock.decide(id, { verdict: "reject", version, note }),
    },
  };
  export type Action = keyof typeof ACTIONS;
</script>

<script lang="ts">
  import { untrack } from "svelte";
  import { getSession } from "../lib/session.svelte";
  import Ask from "../ui/Ask.svelte";

  interface Props {
    action: Action;
    upload: Upload;
    refresh: () => Promise<unknown>;
    onclose: () => void;
  }
  const { action, upload, refresh, onclose }: Props = $props();
  const { airlock } = getSession();
  // A dialog is about one thing for as long as it is open, and its action can outlast it.
  const { run, done, ...wording } = untrack(() => ACTIONS[action]);
  const confirmation =
    typeof done === "string"
      ? done
      : done.bind(
          null,
          airlock,
          untrack(() => upload),
        );
</script>

<Ask
  {...wording}
  done={confirmation}
  action={(message) => run(airlock, upload, message).then(refresh)}
  {onclose}
/>
