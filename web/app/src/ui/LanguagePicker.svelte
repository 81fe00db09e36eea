<!-- @component An icon with the browser's own menu over it, which fits beside the rest of the bar on a phone. -->
<script lang="ts">
  import Languages from "@lucide/svelte/icons/languages";
  import { chosen, t } from "../lib/i18n";
  import { applyLanguage, pickLanguage } from "../lib/language";
  import { LANGUAGES } from "../messages/languages";
</script>

<!-- The browser's languages can change, and so can the choice in another tab. -->
<svelte:window onlanguagechange={applyLanguage} onstorage={applyLanguage} />

<span class="button icon">
  <Languages />
  <select
    aria-label={t("common.language")}
    title={t("common.language")}
    bind:value={() => chosen.current.language.language, pickLanguage}
  >
    {#each LANGUAGES as { language, name } (language)}<option value={language} lang={language}>
        {name}
      </option>{/each}
  </select>
</span>

<style>
  span {
    position: relative;
    font-size: 1.1rem;
  }
  span:has(:focus-visible) {
    outline: 2px solid var(--accent);
  }
  select {
    position: absolute;
    inset: 0;
    width: 100%;
    max-width: none;
    padding: 0;
    opacity: 0;
    color: var(--text);
    cursor: pointer;
  }
</style>
