<script lang="ts">
  import { onMount } from "svelte";
  import { hasExpired, type Credentials } from "../lib/credentials";
  import { sentences, t } from "../lib/i18n";
  import { Failure } from "../lib/problems";
  import { FIXED_URL, signInWithTicket, signInWithToken } from "../lib/sign-in";
  import Problem from "./Problem.svelte";
  import Shell from "./Shell.svelte";

  interface Props {
    /** From the link that opened the page. */
    ticket: string | null;
    /** What this tab was signed in with, until the API or the forum refused it. */
    refused?: Credentials;
  }
  const { ticket, refused }: Props = $props();
  let url = $derived(refused?.url ?? "");
  let token = $state("");
  let busy = $state(false);
  let error = $derived<Error | undefined>(refused && new Failure(() => refusalOf(refused)));

  function refusalOf(credentials: Credentials): string {
    if (credentials.ticket) return t("signIn.ended");
    return sentences(
      t(hasExpired(credentials.token) ? "signIn.expired" : "signIn.revoked"),
      t("signIn.pasteAgain"),
    );
  }

  /** The page reloads if it works. */
  function signInBy(way: Promise<void>) {
    busy = true;
    way.catch((caught: Error) => ([error, busy] = [caught, false]));
  }

  function submit(event: SubmitEvent) {
    event.preventDefault();
    signInBy(signInWithToken({ url, token }));
  }

  onMount(() => void (ticket && signInBy(signInWithTicket(ticket))));
</script>

<Shell>
  {#if ticket && !error}
    <p class="muted">{t("signIn.working")}</p>
  {:else}
    <form class="panel stack" onsubmit={submit}>
      <div class="stack tight">
        <h1>{t("signIn.title")}</h1>
        <p class="muted">{t("signIn.hint")}</p>
      </div>
      {#if error}<Problem {error} />{/if}
      {#if !FIXED_URL}
        <label class="stack tight">
          {t("signIn.address")}
          <input type="url" required placeholder={t("signIn.addressExample")} bind:value={url} />
        </label>
      {/if}
      <label class="stack tight">
        {t("signIn.token")}<input type="password" required autocomplete="off" bind:value={token} />
      </label>
      <button class="primary" disabled={busy}>{t("signIn.submit")}</button>
    </form>
  {/if}
</Shell>

<style>
  form {
    max-width: 27rem;
    margin: 8vh auto;
    padding: 1.75rem;
  }
</style>
