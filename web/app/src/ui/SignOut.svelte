<script lang="ts">
  import { signOut } from "../lib/credentials";
  import { t } from "../lib/i18n";
  import { getSession } from "../lib/session.svelte";

  const { user } = getSession();
</script>

<bdi class="name">{user.name}</bdi>
<button onclick={signOut}>{t("signIn.signOut")}</button>
