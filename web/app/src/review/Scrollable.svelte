<!-- @component Text that the keyboard can scroll, which opens at its first mark. With `focused`, it takes the focus as it appears. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import { isTyping } from "./keys";

  const { label, focused, children }: { label: string; focused?: boolean; children: Snippet } = $props();

  function takeFocus(region: HTMLElement) {
    if (focused && !isTyping()) region.focus();
  }

  /** `scrollIntoView` would move the page as well. */
  function showFirstMark(region: HTMLElement) {
    const mark = region.querySelector("mark")?.getBoundingClientRect();
    if (mark) region.scrollBy(0, mark.top - region.getBoundingClientRect().top - region.clientHeight / 2);
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<section class="padded" aria-label={label} tabindex="0" {@attach takeFocus} {@attach showFirstMark}>
  {@render children()}
</section>

<style>
  section {
    width: 100%;
    height: 100%;
    max-height: var(--max-height, none);
    overflow-y: auto;
    overflow-wrap: anywhere;
    outline-offset: -2px;
  }
</style>
