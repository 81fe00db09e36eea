<!-- @component The foot of a form whose changes are kept until they are saved or discarded. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import { t } from "../lib/i18n";
  import Problem from "../ui/Problem.svelte";

  interface Props {
    verb: string;
    busy: boolean;
    isChanged: boolean;
    error?: Error;
    ondiscard: () => void;
    children?: Snippet;
  }
  const { verb, busy, isChanged, error, ondiscard, children }: Props = $props();
</script>

<div class="padded stack">
  {#if error}<Problem {error} />{/if}
  <div class="row wrap">
    <button class="primary" disabled={busy}>{verb}</button>
    {#if isChanged}
      <button type="button" disabled={busy} onclick={ondiscard}>{t("common.discard")}</button>
    {/if}
    {@render children?.()}
  </div>
  {#if isChanged}<p class="muted">{t("form.unsavedHint")}</p>{/if}
</div>
