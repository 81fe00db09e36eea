<script lang="ts">
  import type { Snippet } from "svelte";
  import { t } from "../lib/i18n";
  import { toast } from "../lib/toasts.svelte";
  import logo from "../logo.svg";
  import Detail from "./Detail.svelte";
  import LanguagePicker from "./LanguagePicker.svelte";

  const { bar, banner, children }: { bar?: Snippet; banner?: Snippet; children: Snippet } = $props();

  /** A browser opens a file that no one takes, which would leave the page and stop every upload. */
  function refuseFiles(event: DragEvent) {
    if (event.dataTransfer?.types.includes("Files")) event.preventDefault();
  }
</script>

<svelte:window ondragover={refuseFiles} ondrop={refuseFiles} />

<header>
  <div class="bar row">
    <span class="brand row">
      <img src={logo} alt="" width="28" height="28" /><span>{t("common.brand")}</span>
    </span>
    {#if bar}{@render bar()}{:else}<span class="grow"></span>{/if}
    <LanguagePicker />
  </div>
  {@render banner?.()}
</header>
<main>{@render children()}</main>
<div class="toast" role="status">
  {#if toast.text}<p class="panel row" data-tone={toast.tone}>
      <span class="dot"></span><span>{toast.text}<Detail text={toast.detail} /></span>
    </p>{/if}
</div>

<style>
  header {
    border-bottom: 1px solid var(--line);
    background: var(--surface);
  }
  .bar,
  main {
    max-width: 78rem;
    margin: auto;
    padding: 1.5rem clamp(1rem, 3vw, 1.5rem) 6rem;
  }
  .bar {
    gap: 1rem;
    height: 3.75rem;
    padding-block: 0;
  }
  .brand {
    flex: none;
    font-size: 1.1rem;
    font-weight: 700;
    letter-spacing: -0.02em;
  }
  .toast {
    position: fixed;
    z-index: 3;
    inset: auto 1rem 5rem;
    display: flex;
    justify-content: center;
    pointer-events: none;
  }
  /* The console's bar has the foot of the window. */
  main:has(:global(.confirmation)) + .toast {
    inset: 4.5rem 1rem auto;
  }
  .toast p {
    max-width: 36rem;
    padding: 0.65rem 1rem;
    box-shadow: var(--shadow);
    overflow-wrap: anywhere;
  }
  @media (max-width: 30rem) {
    .bar {
      gap: 0.5rem;
    }
    .brand span {
      display: none;
    }
  }
</style>
