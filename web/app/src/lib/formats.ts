/** Sizes, times and lists, as the chosen language writes them. */
import { chosen } from "./i18n";

const UNITS = ["byte", "kilobyte", "megabyte", "gigabyte", "terabyte"];

export const formatNumber = (amount: number): string => amount.toLocaleString(chosen.current.locale);

export const formatShare = (share: number): string =>
  share.toLocaleString(chosen.current.locale, { style: "percent", maximumFractionDigits: 1 });

/** A photo's check costs less than a cent, so a small amount gets more digits. */
export const formatDollars = (amount: number): string =>
  amount.toLocaleString(chosen.current.locale, {
    style: "currency",
    currency: "USD",
    maximumFractionDigits: amount < 1 ? 4 : 2,
  });

/** One UTC day or a run of them, each given as 2030-01-31. */
export const formatDays = (first: string, last: string): string =>
  new Intl.DateTimeFormat(chosen.current.locale, { dateStyle: "medium", timeZone: "UTC" }).formatRange(
    new Date(first),
    new Date(last),
  );

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), UNITS.length - 1);
  const amount = bytes / 1024 ** power;
  return amount.toLocaleString(chosen.current.locale, {
    style: "unit",
    unit: UNITS[power],
    unitDisplay: power === 0 ? "long" : "short",
    maximumFractionDigits: amount < 10 ? 1 : 0,
  });
}

/** As a player shows it: 0:07, 12:30 or 1:02:03. */
export function formatDuration(seconds: number): string {
  const clock = new Date(Math.max(1, Math.round(seconds)) * 1000).toISOString().slice(11, 19);
  return clock.replace(/^(00:)?0?/, "");
}

export const formatDate = (at: string | number, options: Intl.DateTimeFormatOptions): string =>
  new Date(at).toLocaleString(chosen.current.locale, options);

export const formatList = (items: string[], style: Intl.ListFormatStyle = "narrow"): string =>
  new Intl.ListFormat(chosen.current.locale, { style }).format(items);
