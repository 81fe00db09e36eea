<script lang="ts">
  import { Airlock } from "airlock-client";
  import { hasExpired, signIn, userOf, type Credentials } from "../lib/credentials";
  import Problem from "./Problem.svelte";
  import Shell from "./Shell.svelte";

  interface Props {
    /** Without it, the form asks. It is never read from a link, which could send the token elsewhere. */
    url?: string;
    /** What this tab was signed in with, until the API refused it. */
    refused?: Credentials;
  }
  const { url: fixedUrl, refused }: Props = $props();
  let typedUrl = $derived(refused?.url ?? "");
  let typedToken = $state("");
  let busy = $state(false);
  let error = $derived(refused && refusalOf(refused));

  function refusalOf({ token }: Credentials): Error {
    const cause = hasExpired(token) ? "Your token has expired." : "Airlock no longer accepts your token.";
    return new Error(`${cause} Paste a new one to go on. Your unsent notes are kept.`);
  }

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    const url = (fixedUrl || typedUrl).trim().replace(/(\/api)?\/*$/, "/api");
    const token = typedToken.replace(/^\s*Bearer\s|\s/gi, "");
    busy = true;
    try {
      await new Airlock({ url, token }).reviews({ limit: 1, space: userOf(token).moderates[0] });
      signIn({ url, token });
    } catch (caught) {
      error = caught as Error;
      busy = false;
    }
  }
</script>

<Shell>
  <form class="panel stack" onsubmit={submit}>
    <div class="stack tight">
      <h1>Sign in to review</h1>
      <p class="muted">
        Paste a token from your forum, as a moderator of the site or of a group. It is kept in this tab until
        you close it.
      </p>
    </div>
    {#if !fixedUrl}
      <label class="stack tight">
        Airlock address
        <input type="url" required placeholder="https://files.example.com/api" bind:value={typedUrl} />
      </label>
    {/if}
    <label class="stack tight">
      Token<input type="password" required autocomplete="off" bind:value={typedToken} />
    </label>
    {#if error}<Problem {error} />{/if}
    <button class="primary" disabled={busy}>Sign in</button>
  </form>
</Shell>

<style>
  form {
    max-width: 27rem;
    margin: 8vh auto;
    padding: 1.75rem;
  }
</style>
