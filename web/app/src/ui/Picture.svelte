<!-- @component Fills its parent with a blurred placeholder at once, and with the picture when that has loaded. -->
<script lang="ts">
  import FileText from "@lucide/svelte/icons/file-text";
  import type { Component } from "svelte";

  interface Props {
    src?: string | null;
    placeholder?: string | null;
    alt?: string;
    fit?: "cover" | "scale-down";
    /** Stands in when there is no picture. */
    icon?: Component;
  }
  const { src, placeholder, alt = "", fit = "cover", icon: Icon = FileText }: Props = $props();
  let loaded = $state(false);
  let broken = $state<string | null>();
</script>

<span style:--fit={fit}>
  {#if src && src !== broken}
    {#if placeholder}<img class={["placeholder", { hidden: loaded }]} src={placeholder} alt="" />{/if}
    <img
      class={{ hidden: !loaded }}
      {src}
      {alt}
      loading="lazy"
      draggable="false"
      onload={() => (loaded = true)}
      onerror={() => (broken = src)}
    />
  {:else}
    <Icon />
  {/if}
</span>

<style>
  span {
    position: relative;
    display: grid;
    place-items: center;
    width: 100%;
    height: 100%;
    overflow: hidden;
    background: var(--sunken);
    color: var(--muted);
  }
  img {
    position: absolute;
    width: 100%;
    height: 100%;
    object-fit: var(--fit);
    transition: opacity 0.25s;
  }
  .placeholder {
    object-fit: cover;
    filter: blur(8px);
    scale: 1.1;
  }
  .hidden {
    opacity: 0;
  }
</style>
