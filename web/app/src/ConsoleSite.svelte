<script lang="ts">
  import { savedSession, type Credentials } from "./lib/credentials";
  import { t } from "./lib/i18n";
  import { setSession } from "./lib/session.svelte";
  import { takeTicket, ticketInLink } from "./lib/tickets";
  import Review from "./review/Review.svelte";
  import Connection from "./ui/Connection.svelte";
  import Shell from "./ui/Shell.svelte";
  import SignIn from "./ui/SignIn.svelte";
  import SignOut from "./ui/SignOut.svelte";

  let refused = $state<Credentials>();
  const ticket = takeTicket();
  const session = ticket ? undefined : savedSession((credentials) => (refused = credentials));
  if (session) setSession(session);
</script>

<svelte:head><title>{t("console.title")}</title></svelte:head>
<!-- A link to the page that is open already changes only its fragment. -->
<svelte:window onhashchange={() => ticketInLink() && location.reload()} />

{#if session && !refused}
  <Shell>
    {#snippet bar()}<Connection /><SignOut />{/snippet}
    <Review />
  </Shell>
{:else}
  <SignIn {ticket} {refused} />
{/if}
