<!-- @component Opens one of an upload's signed addresses. A click gets a new one first, since each expires. -->
<script lang="ts">
  import type { Upload } from "airlock-client";
  import type { Snippet } from "svelte";
  import { t } from "../lib/i18n";
  import { Failure } from "../lib/problems";
  import { getSession } from "../lib/session.svelte";
  import { attempt, say } from "../lib/toasts.svelte";

  // Long enough for a second press.
  const FRESH_MS = 15_000;

  interface Props {
    upload: Upload;
    urlIn: (upload: Upload) => string | null | undefined;
    class?: string;
    onopen?: () => void;
    children: Snippet;
  }
  const { upload, urlIn, class: className, onopen, children }: Props = $props();
  const { airlock } = getSession();
  let blocked: { url: string; at: number } | undefined;

  async function openFresh() {
    const isKept = blocked && Date.now() - blocked.at < FRESH_MS;
    const url = isKept ? blocked?.url : urlIn(await airlock.get(upload.id));
    if (!url) throw new Failure(() => t("link.gone"));
    // A browser opens a tab only within moments of the click, which a slow answer outlasts.
    blocked = navigator.userActivation.isActive ? undefined : { url, at: Date.now() };
    if (blocked) return say(t("link.pressAgain"));
    open(url, "_blank", "noreferrer");
    onopen?.();
  }

  function onclick(event: MouseEvent) {
    event.preventDefault();
    void attempt(openFresh);
  }
</script>

<a class={className} href={urlIn(upload)} target="_blank" rel="noreferrer" {onclick}>{@render children()}</a>

<style>
  a {
    flex: none;
  }
</style>
