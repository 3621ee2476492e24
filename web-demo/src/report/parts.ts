// Small pieces that reports, articles and the welcome share.

import type { Check, Fix } from "diagnose";
import { button, fold, h, type Child } from "../dom.ts";
import { t } from "../text.ts";

const PAGE_SIZE = 200;

/** A titled part; nothing if it has no items. */
export function part(title: string, items: Child[], classes = ""): Child {
  return items.length > 0 && h("div", `part ${classes}`, h("h3", "", title), items);
}

/** The catalog's prose: blank lines part paragraphs, and backticks mark code. */
export function prose(text: string): Child {
  return text.split(/\n\s*\n/).map((paragraph) => h("p", "", inline(paragraph)));
}

export function inline(text: string): Child {
  return text.split(/`([^`]+)`/).map((run, index) => (index % 2 ? h("code", "", run) : run));
}

export function command(text: string): HTMLElement {
  // A line that breaks after the dashes of `--flag` reads as another command.
  const runs = text
    .split(/(?<= )(--?\w+)/)
    .map((run, index) => (index % 2 ? h("span", "", run) : run));
  return h("div", "command", h("code", "", runs), copyButton(t.copy, text));
}

export function copyButton(label: string, text: string): HTMLButtonElement {
  const element = button("", label, () => {
    void copy(text).then((copied) => {
      element.textContent = copied ? t.copied : t.copyFailed;
      setTimeout(() => (element.textContent = label), 1500);
    });
  });
  element.ariaLive = "polite";
  return element;
}

/** With `refine`, the user can hand back the command's output. */
export function check(item: Check, refine?: (transcript: string) => void): HTMLElement {
  return h(
    "div",
    "step",
    h("p", "quiet", t.runOn(item.where)),
    command(item.run),
    prose(item.meaning),
    refine && fold("answer", t.pasteOutput, () => answerForm(item.run, refine)),
  );
}

export function fix({ text, run, risk }: Fix): HTMLElement {
  const warning = risk && h("p", "risk", h("strong", "", t.risk), " ", inline(risk));
  return h("div", "step", prose(text), run && command(run), warning);
}

/** Fills `list` a page at a time, so that a bundle of thousands of files cannot stall the page. */
export function paged<Item>(list: Element, items: Item[], draw: (item: Item) => Node): Child {
  let shown = 0;
  const showPage = (): void => {
    list.append(...items.slice(shown, (shown += PAGE_SIZE)).map(draw));
    more.textContent = t.more(items.length - shown);
    if (shown >= items.length) more.hidden = true;
  };
  const more = button("", "", showPage);
  showPage();
  return [list.parentElement ?? list, more];
}

export function table<Item>(
  columns: string[],
  items: Item[],
  cells: (item: Item) => Child[],
): Child {
  const body = h("tbody");
  const row = (tag: "th" | "td", all: Child[]) =>
    h(
      "tr",
      "",
      all.map((cell) => h(tag, "", cell)),
    );
  h("table", "", h("thead", "", row("th", columns)), body);
  return paged(body, items, (item) => row("td", cells(item)));
}

function answerForm(run: string, refine: (transcript: string) => void): Child {
  const area = h("textarea");
  area.ariaLabel = t.pasteOutput;
  area.spellcheck = false;
  area.autocomplete = "off";
  const submit = button("", t.noOutput, () => {
    // The engine knows output by the prompt above it, which the user may have copied too.
    const hasPrompt = area.value.trimStart().split("\n", 1)[0]?.includes(run);
    const output = hasPrompt ? area.value.trimStart().replace(/.*\n?/, "") : area.value;
    refine(`$ ${run}\n${output.trim() ? `${output.trimEnd()}\n` : ""}$ \n`);
  });
  area.addEventListener("input", () => {
    submit.textContent = area.value.trim() ? t.addOutput : t.noOutput;
  });
  return [area, submit];
}

async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page served over plain HTTP has no clipboard API.
    const write = (event: ClipboardEvent): void => {
      event.clipboardData?.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", write);
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- the only way there
    const copied = document.execCommand("copy");
    document.removeEventListener("copy", write);
    return copied;
  }
}
