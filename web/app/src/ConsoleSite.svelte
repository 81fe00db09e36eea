<script lang="ts">
  import { savedSession, type Credentials } from "./lib/credentials";
  import { setSession } from "./lib/session.svelte";
  import Review from "./review/Review.svelte";
  import Connection from "./ui/Connection.svelte";
  import Shell from "./ui/Shell.svelte";
  import SignIn from "./ui/SignIn.svelte";
  import SignOut from "./ui/SignOut.svelte";

  let refused = $state<Credentials>();
  const session = savedSession((credentials) => (refused = credentials));
  if (session) setSession(session);
</script>

{#if session && !refused}
  <Shell>
    {#snippet bar()}<Connection /><SignOut />{/snippet}
    <Review />
  </Shell>
{:else}
  <SignIn url={import.meta.env.VITE_AIRLOCK_URL} {refused} />
{/if}
