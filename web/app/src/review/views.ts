import type { Upload } from "airlock-client";
import { t } from "../lib/i18n";
import { Failure } from "../lib/problems";

/** A picture (`url`) or a passage (`text`), as the checks saw it. */
export type View = NonNullable<NonNullable<Upload["review"]>["views"]>[number];

/** Views that are shown side by side: a transparent picture on white and on black, or else one alone. */
export interface Slide {
  name: string;
  views: View[];
  /** The words and the QR codes that were read in those pictures. */
  readings: View[];
  deciding: boolean;
}

export interface Evidence {
  player?: "video" | "audio";
  /** In the file's own order. */
  slides: Slide[];
  transcript: Slide[];
}

const BACKDROP = / on (white|black)(?=$| without )/;
const READ_IN = /^(?:text|QR code) in (.*?)(?:: passage \d+)?$/s;
const FRAME_TIME = /^frame at ([\d:.]+)/;
const { compare } = new Intl.Collator("en", { numeric: true });

export function evidenceOf({ review, moderation }: Upload): Evidence {
  const player = (["video", "audio"] as const).find((kind) => review?.content_type?.startsWith(`${kind}/`));
  // Airlock gives no views of a file whose case is closed, but a picture can stand for itself.
  const picture = review?.content_type?.startsWith("image/") && review.url;
  const views = review?.views ?? (picture ? [{ name: "image", url: picture, text: null, marks: [] }] : []);

  const decidingView = decidingViewOf(moderation, views);
  const pictures = new Set(views.flatMap(({ name, url }) => (url ? name : [])));
  const sourceOf = ({ name, url }: View) => (url ? "" : (READ_IN.exec(name)?.[1] ?? ""));
  const isReading = (view: View) => pictures.has(sourceOf(view));

  const slides: Slide[] = [];
  for (const view of views.filter((view) => !isReading(view))) {
    const name = view.name.replace(BACKDROP, "");
    const deciding = view.name === decidingView;
    // Two frames or members can have one name, and only the other backdrop makes a pair.
    const pair = slides.find(
      (slide) => slide.name === name && slide.views.length === 1 && slide.views[0]?.name !== view.name,
    );
    if (pair) {
      pair.views.push(view);
      pair.deciding ||= deciding;
    } else slides.push({ name, views: [view], readings: [], deciding });
  }
  for (const view of views.filter(isReading)) {
    for (const slide of slides.filter(({ views }) => views.some(({ name }) => name === sourceOf(view)))) {
      slide.readings.push(view);
      slide.deciding ||= view.name === decidingView;
    }
  }
  slides.sort((a, b) => compare(a.name, b.name));
  const isSpoken = (slide: Slide) => Boolean(player) && !slide.views[0]?.url;
  return { player, slides: slides.filter((slide) => !isSpoken(slide)), transcript: slides.filter(isSpoken) };
}

/** A verdict such as `rejected_before` names no view. The first then has the gravest evidence, if any has. */
function decidingViewOf(moderation: Upload["moderation"], [first]: View[]): string | undefined {
  if (!first || first.name === moderation?.view || first.marks.length > 0) return first?.name;
  return moderation?.reason && moderation.findings.some(({ view }) => view === first.name)
    ? first.name
    : undefined;
}

/** Cut a passage at its marks, which count code points. */
export function piecesOf({ text, marks }: View): { text: string; isMarked: boolean }[] {
  const characters = [...(text ?? "")];
  const cuts = [0, ...marks.flatMap(({ start, end }) => [start, end])];
  return cuts.map((cut, at) => ({
    text: characters.slice(cut, cuts[at + 1]).join(""),
    isMarked: at % 2 === 1,
  }));
}

/** Whether Airlock owes this file its views, and could not make them. */
export const lacksViews = ({ status, review }: Upload): boolean =>
  Boolean(review?.url && !review.views && (review.since || status === "rejected"));

/** Return how far into its video a frame is, in seconds. */
export const secondsAt = ({ name }: Slide): number | undefined =>
  FRAME_TIME.exec(name)?.[1]
    ?.split(":")
    .reduce((seconds, part) => seconds * 60 + Number(part), 0);

export const pictureFailure = () => new Failure(() => t("evidence.noPicture"));

/** Resolve once the browser is ready to draw a slide. */
export async function preload(slide?: Slide): Promise<void> {
  const load = (src: string) =>
    new Promise((onload, reject) =>
      Object.assign(new Image(), { onload, onerror: () => reject(pictureFailure()), src }),
    );
  await Promise.all(slide?.views.map(({ url }) => url && load(url)) ?? []);
}
