<!-- @component A dialog's fields for what a user is told of a moderator's act: a reason, and any message. -->
<script lang="ts">
  import type { Reason } from "airlock-client";
  import { t } from "../lib/i18n";
  import ReasonPicker from "./ReasonPicker.svelte";

  let { reason = $bindable(), message = $bindable() }: { reason?: Reason; message: string } = $props();
</script>

<div class="stack tight">{t("grounds.reason")}<ReasonPicker bind:reason /></div>
<label class="stack tight">
  {t("grounds.message")}<textarea rows="2" maxlength="1000" bind:value={message}></textarea>
</label>
