// A cited line, which opens to show its place in the user's own text.

import type { Evidence, ExcerptLine } from "diagnose";
import { fill, fold, h, type Child } from "../dom.ts";
import { t } from "../text.ts";

/** What a report's parts can ask of the page. */
export interface Actions {
  /** Marks the line if it is in the paste. */
  reveal: (source: string, line: number) => void;
  excerpt: (source: string, line: number) => Promise<ExcerptLine[]>;
  refine: (transcript: string) => void;
  explain: (id: string) => void;
}

export function evidence({ source, line, text, count }: Evidence, actions: Actions): HTMLElement {
  const summary = [
    h("span", "origin", h("bdi", "", source), `:${line}`),
    count > 1 && h("span", "badge", `×${count.toLocaleString("en")}`),
    h("code", "", text),
  ];
  const details = fold("evidence", summary, () => {
    const body = h("div", "", h("p", "quiet", t.finding));
    void actions.excerpt(source, line).then(
      (lines) => fill(body, excerpt(source, line, lines)),
      () => fill(body, excerpt(source, line, [])),
    );
    return body;
  });
  details.addEventListener("toggle", () => {
    if (details.open) actions.reveal(source, line);
  });
  return details;
}

function excerpt(source: string, wanted: number, lines: ExcerptLine[]): Child {
  if (!lines.some(({ line }) => line === wanted)) return h("p", "quiet", t.lineMissing);
  const rows = lines.map(({ line, text }) =>
    h("div", "", h("span", "", String(line)), h(line === wanted ? "mark" : "code", "", text)),
  );
  return [h("p", "quiet", t.ownText(source)), h("div", "excerpt", rows)];
}
