<!-- @component A bar for each period, stacked if there are several series, with the same numbers as a table. -->
<script lang="ts">
  import { formatDays } from "../lib/formats";
  import { t } from "../lib/i18n";
  import type { Tone } from "../lib/words";
  import { sum, type Totals } from "./figures";

  interface Props {
    title: string;
    summary: string;
    bars: Totals[];
    /** A value is null where there is nothing to count. */
    series: { name: string; tone: Tone; of: (bar: Totals) => number | null }[];
    format: (value: number) => string;
  }
  const { title, summary, bars, series, format }: Props = $props();
  const heightOf = (bar: Totals) => sum(series.map(({ of }) => of(bar) ?? 0));
  const highest = $derived(Math.max(...bars.map(heightOf)));
  const peak = $derived(bars.find((bar) => heightOf(bar) === highest));
  const periodOf = ({ first, last }: Totals) => formatDays(first, last);
  const shown = (value: number | null) => (value === null ? "–" : format(value));
</script>

<section class="panel padded stack tight" aria-label={title}>
  <h2>{title}</h2>
  <p class="muted">{summary}</p>
  {#if peak && highest > 0}
    <div role="img" aria-label={t("usage.peak", { value: format(highest), period: periodOf(peak) })}>
      <p class="muted">{format(highest)}</p>
      <div class="bars">
        {#each bars as bar (bar.first)}
          <div title="{periodOf(bar)}: {series.map(({ of }) => shown(of(bar))).join(' / ')}">
            {#each series as { name, tone, of } (name)}
              {#if of(bar)}<span data-tone={tone} style:height="{(100 * (of(bar) ?? 0)) / highest}%"
                ></span>{/if}
            {/each}
          </div>
        {/each}
      </div>
      <p class="row muted ends">
        {#each new Set([bars[0]?.first, bars.at(-1)?.last]) as day (day)}<span>
            {day && formatDays(day, day)}
          </span>{/each}
      </p>
      {#if series.length > 1}
        <p class="row wrap muted">
          {#each series as { name, tone } (name)}<span class="row key" data-tone={tone}>
              <span></span>{name}
            </span>{/each}
        </p>
      {/if}
    </div>
    <details>
      <summary class="muted">{t("usage.numbers")}</summary>
      <table aria-label={title}>
        <thead>
          <tr>
            <th scope="col">{t("usage.period")}</th>
            {#each series as { name } (name)}<th scope="col">{name}</th>{/each}
          </tr>
        </thead>
        <tbody>
          {#each bars as bar (bar.first)}
            <tr>
              <th scope="row">{periodOf(bar)}</th>
              {#each series as { name, of } (name)}<td>{shown(of(bar))}</td>{/each}
            </tr>
          {/each}
        </tbody>
      </table>
    </details>
  {/if}
</section>

<style>
  .bars {
    display: flex;
    gap: 2px;
    height: 8rem;
    border-top: 1px dashed var(--line);
    border-bottom: 1px solid var(--muted);
  }
  .bars div {
    display: flex;
    flex: 1;
    flex-direction: column-reverse;
    gap: 1px;
  }
  .bars span,
  .key span {
    min-height: 2px;
    background: var(--tone);
    forced-color-adjust: none;
    print-color-adjust: exact;
  }
  /* Stripes tell it from its neighbours without colour. */
  .bars [data-tone="warn"],
  .key[data-tone="warn"] span {
    background: repeating-linear-gradient(45deg, var(--tint) 0 3px, var(--tone) 3px 5px);
  }
  .ends {
    justify-content: space-between;
  }
  .key {
    gap: 0.3rem;
    margin-right: 0.5rem;
  }
  .key span {
    width: 0.75rem;
    height: 0.75rem;
  }
  summary {
    cursor: pointer;
  }
  @media (pointer: coarse) {
    summary {
      line-height: 44px;
    }
  }
</style>
