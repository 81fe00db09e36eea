<!-- @component Confirms an action, with a message if `field` names one. A failure leaves it open, text and all. -->
<script lang="ts">
  import { onDestroy, type Snippet } from "svelte";
  import { t } from "../lib/i18n";
  import { say, sayProblem } from "../lib/toasts.svelte";
  import Modal from "./Modal.svelte";
  import Problem from "./Problem.svelte";

  interface Props {
    title: string;
    detail: string;
    field?: string;
    verb: string;
    /** Whether a further field has yet to be filled in. */
    isIncomplete?: boolean;
    /** What to say afterwards, or how to find that out. */
    done: string | (() => Promise<string>);
    action: (message: string) => Promise<unknown>;
    onclose: () => void;
    /** Further fields. */
    children?: Snippet;
  }
  const { title, detail, field, verb, isIncomplete, done, action, onclose, children }: Props = $props();
  let message = $state("");
  let busy = $state(false);
  let error = $state<Error>();
  let isOpen = true;
  onDestroy(() => (isOpen = false));

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    // The action's own event can remove this dialog before the action returns.
    const [confirmation, close] = [done, onclose];
    [busy, error] = [true, undefined];
    try {
      await action(message.trim());
      say(typeof confirmation === "string" ? confirmation : await confirmation());
      close();
    } catch (caught) {
      error = caught as Error;
      busy = false;
      if (!isOpen) sayProblem(error);
    }
  }
</script>

<Modal label={title} isForm {onclose}>
  <form class="stack" onsubmit={submit}>
    <div>
      <h2>{title}</h2>
      <p class="muted">{detail}</p>
    </div>
    {@render children?.()}
    {#if field}
      <label class="stack tight">
        {field}<textarea rows="3" maxlength="1000" bind:value={message}></textarea>
      </label>
    {/if}
    {#if error}<Problem {error} />{/if}
    <div class="row wrap actions">
      <button type="button" onclick={onclose}>{t("common.cancel")}</button>
      <button class="primary" disabled={busy || isIncomplete || (!!field && !message.trim())}>{verb}</button>
    </div>
  </form>
</Modal>

<style>
  form {
    width: 27rem;
    max-width: 100%;
    padding: 1.25rem;
  }
  .actions {
    justify-content: end;
  }
</style>
