<!-- @component Blurs a picture or a video past recognition, until it is shown. -->
<script lang="ts">
  import type { Snippet } from "svelte";

  const { shown, children }: { shown: boolean; children: Snippet } = $props();
</script>

<span class="frame"><span class={["picture", { blurred: !shown }]}>{@render children()}</span></span>

<style>
  span,
  span > :global(:is(img, video)) {
    display: block;
    width: 100%;
    height: 100%;
    object-fit: scale-down;
  }
  .frame {
    container-type: size;
    overflow: hidden;
  }
  .blurred {
    filter: blur(16cqmin) saturate(0.15) contrast(0.6);
    scale: 1.3;
  }
  .blurred > :global(:is(img, video)) {
    object-fit: cover;
  }
</style>
