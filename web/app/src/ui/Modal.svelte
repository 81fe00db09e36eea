<script lang="ts">
  import type { Snippet } from "svelte";

  interface Props {
    label: string;
    /** A tap outside then leaves it open, since that would lose what has been entered. */
    isForm?: boolean;
    onclose: () => void;
    children: Snippet;
  }
  const { label, isForm, onclose, children }: Props = $props();

  function open(dialog: HTMLDialogElement) {
    const opener = document.activeElement as HTMLElement | null;
    dialog.showModal();
    // A dialog that is removed, not closed, leaves the focus nowhere.
    return () => setTimeout(() => opener?.focus());
  }
</script>

<dialog aria-label={label} closedby={isForm ? "closerequest" : "any"} {onclose} {@attach open}>
  {@render children()}
</dialog>
