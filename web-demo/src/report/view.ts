// A whole report, the verdict first.

import type { Aside, Report } from "diagnose";
import { button, fold, h, sign, type Child } from "../dom.ts";
import type { Jobs } from "../engine/protocol.ts";
import { formatTime, t } from "../text.ts";
import { chain, stages, timeline } from "./charts.ts";
import { evidence, type Actions } from "./evidence.ts";
import { finding } from "./finding.ts";
import { check, copyButton, inline, paged, prose, table } from "./parts.ts";

type Exports = Jobs["diagnose"]["result"];

const MAX_OPEN_FINDINGS = 3;

export function reportView(report: Report, exports: Exports, actions: Actions): Child {
  const isOpen = (item: Report["findings"][number]) => {
    const rank = report.findings.indexOf(item);
    return rank === 0 || (rank < MAX_OPEN_FINDINGS && item.severity === "error");
  };
  return [
    verdict(report, exports),
    paged(h("div"), report.findings, (item) => finding(item, isOpen(item), actions)),
    card(t.collect, report.collect, (item) => check(item, actions.refine)),
    clusters(report),
    card(t.certificates, report.certificates, chain),
    timeline(report),
    asides(report, actions),
  ];
}

function verdict(report: Report, { json, markdown }: Exports): HTMLElement {
  const title = t.verdict[report.verdict];
  const glyph = { fault: "✕", "no-fault-found": "✓", "not-enough-evidence": "?" }[report.verdict];
  return h(
    "div",
    `card verdict ${report.verdict}`,
    h(
      "div",
      "headline",
      sign(glyph),
      h(
        "div",
        "",
        h("h2", "", title),
        report.summary !== title && h("p", "", inline(report.summary)),
      ),
    ),
    stages(report.path),
    h(
      "div",
      "row exports",
      copyButton(t.copyMarkdown, markdown),
      button("", t.downloadJson, () => download(json)),
      h("span", "quiet", t.masked),
    ),
  );
}

function card<Item>(title: string, items: Item[], draw: (item: Item) => Node): Child {
  return items.length > 0 && h("div", "card", h("h2", "", title), paged(h("div"), items, draw));
}

function clusters({ clusters, incidents }: Report): Child {
  if (clusters.length + incidents.length === 0) return null;
  const groups = incidents.map((incident) =>
    h(
      "div",
      "step",
      h("p", "", h("strong", "", incident.title)),
      prose(incident.explanation),
      h("p", "quiet", incident.clusters.join(", ")),
    ),
  );
  const rows = table(t.clusterColumns, clusters, (cluster) => [
    [cluster.name, " ", h("span", "quiet", cluster.id)],
    h("span", cluster.healthy ? "" : "problem", cluster.state),
    cluster.since && formatTime(cluster.since),
  ]);
  return h("div", "card", h("h2", "", t.clusters), groups, rows);
}

/** What needs no action, or has no explanation, is folded away from the findings. */
function asides(report: Report, actions: Actions): Child {
  const aside = ({ title, evidence: lines, ended_by }: Aside) =>
    h(
      "div",
      "step",
      prose(title),
      lines.map((line) => evidence(line, actions)),
      ended_by && [h("p", "quiet", t.endedBy), evidence(ended_by, actions)],
    );
  const unexplained = group(t.unexplained, report.unexplained, () =>
    paged(h("div"), report.unexplained, (line) => evidence(line, actions)),
  );
  const isLost = ({ status }: Report["sources"][number]) =>
    status === "cut-short" || status === "denied";
  const lost = report.sources.filter(isLost);
  const sources = [...lost, ...report.sources.filter((source) => !isLost(source))];
  const sourcesTitle = [t.sources, lost.length > 0 && h("span", "problem", ` · ${t.incomplete}`)];
  const read = group(sourcesTitle, sources, () =>
    table(t.sourceColumns, sources, ({ name, status, lines, notes }) => [
      [h("bdi", "", name), notes.map((note) => h("p", "quiet", note))],
      t.status[status],
      lines.toLocaleString("en"),
    ]),
  );
  const groups = [
    unexplained,
    group(t.recovered, report.recovered, () => paged(h("div"), report.recovered, aside)),
    group(t.harmless, report.harmless, () => paged(h("div"), report.harmless, aside)),
  ];
  // With no finding to read, these say what became of the lines that worried the user.
  if (report.findings.length === 0) {
    for (const one of [...groups, lost.length > 0 ? read : null]) if (one) one.open = true;
  }
  return [groups, read];
}

function group(title: Child, items: unknown[], body: () => Child): HTMLDetailsElement | null {
  if (items.length === 0) return null;
  return fold("aside", [title, " ", h("span", "badge", String(items.length))], body);
}

function download(json: string): void {
  const link = h("a");
  link.href = URL.createObjectURL(new Blob([json], { type: "application/json" }));
  link.download = "diagnosis.json";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
