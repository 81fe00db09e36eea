<!-- @component Says why an account is suspended, and until when: to its user, or about them. -->
<script lang="ts">
  import type { Suspension } from "airlock-client";
  import { formatDate } from "../lib/formats";
  import { sentences, t } from "../lib/i18n";
  import { reasonName } from "../lib/reasons";
  import Message from "./Message.svelte";

  const { suspension, isOwn }: { suspension: Suspension; isOwn?: boolean } = $props();
  const { reason, message, until } = $derived(suspension);
  const end = $derived(until && formatDate(until, { dateStyle: "medium", timeStyle: "short" }));
</script>

<div class="grow">
  <p>
    <b>
      {#if end}{t(isOwn ? "suspension.ownUntil" : "suspension.until", { end })}{:else}{t(
          isOwn ? "suspension.own" : "suspension.endless",
        )}{/if}
    </b>
    {sentences(
      reason !== "other" && t("suspension.reason", { reason: reasonName(reason) }),
      isOwn && t("suspension.effect"),
    )}
  </p>
  {#if message}<p><Message key="explain.message" values={{ message }} /></p>{/if}
</div>

<style>
  div {
    flex-basis: 14rem;
    overflow-wrap: anywhere;
  }
  b {
    font-weight: 600;
  }
</style>
