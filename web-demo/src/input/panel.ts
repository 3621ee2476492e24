// All that the user has given: the paste, files, optional fields and rule packs.

import type { Options } from "diagnose";
import { button, byId, fill, h, onClick } from "../dom.ts";
import type { Pack, Piece } from "../engine/protocol.ts";
import { formatSize, lang, t } from "../text.ts";
import { Editor } from "./editor.ts";
import { fromFiles, onDrop, onPick, single, sizeOf, withFreeName } from "./files.ts";
import type { Attachment } from "./files.ts";

/** The paste's name in a report. */
export const PASTE = "paste";
const MAX_PACK_BYTES = 4_000_000;

interface Events {
  onChange: (typed: boolean) => void;
  /** Rejects with the reason if the engine refuses the packs. */
  checkPacks: (packs: Pack[]) => Promise<unknown>;
}

export class InputPanel {
  readonly editor: Editor;
  packs: Pack[] = [];
  #attachments: Attachment[] = [];
  readonly #events: Events;

  constructor(events: Events) {
    this.#events = events;
    this.editor = new Editor({
      onChange: events.onChange,
      onLargePaste: (text) => this.#attach([single("paste.txt", new Blob([text]))]),
    });
    onDrop((attachments) => this.#attach(attachments));
    onPick("pick-files", "files", (files) => this.#attach(fromFiles(files)));
    onPick("pick-folder", "folder", (files) => this.#attach(fromFiles(files)));
    onPick("pick-rules", "rules", (files) => void this.#loadPacks(files));
    onClick("clear", () => this.#clear());
    byId("fields", HTMLFormElement).addEventListener("input", () => events.onChange(true));
    document.addEventListener("paste", (event) => {
      const target = event.target;
      const text = event.clipboardData?.getData("text/plain");
      if (text && !(target instanceof Element && target.closest("input, textarea, dialog"))) {
        this.editor.append(text);
      }
    });
  }

  get pieces(): Piece[] {
    const paste = this.editor.text.trim() ? [{ name: PASTE, content: this.editor.text }] : [];
    return [...paste, ...this.#attachments.flatMap((attachment) => attachment.pieces)];
  }

  /** Reads the optional fields, and flags a checksum that cannot be one. */
  readOptions(): Options {
    const checksum = byId("checksum", HTMLInputElement);
    const isValid = /^([0-9a-f]{64})?$/i.test(checksum.value.trim());
    checksum.ariaInvalid = String(!isValid);
    byId("checksum-problem", HTMLElement).hidden = isValid;
    const now = byId("now", HTMLInputElement).valueAsNumber;
    return {
      lang,
      now: new Date(Number.isNaN(now) ? Date.now() : now).toISOString(),
      rancher_url: byId("server-url", HTMLInputElement).value.trim() || undefined,
      ca_checksum: (isValid && checksum.value.trim()) || undefined,
    };
  }

  draw(): void {
    byId("paste", HTMLTextAreaElement).placeholder = t.placeholder;
    const attachments = this.#attachments.map((attachment) => {
      const { name, pieces } = attachment;
      const count = pieces.length === 1 ? "" : `${t.files(pieces.length)} · `;
      return this.#chip(name, count + formatSize(sizeOf(pieces)), () => {
        this.#attachments = this.#attachments.filter((other) => other !== attachment);
      });
    });
    const packs = this.packs.map((pack) =>
      this.#chip(pack.name, "", () => (this.packs = this.packs.filter((other) => other !== pack))),
    );
    fill(byId("attachments", HTMLElement), attachments);
    fill(byId("packs", HTMLElement), packs);
  }

  #chip(name: string, detail: string, remove: () => void): HTMLElement {
    const cross = button("plain", "×", () => {
      remove();
      this.#changed();
      byId("pick-files", HTMLElement).focus();
    });
    cross.ariaLabel = t.remove(name);
    return h("li", "", h("bdi", "", name), h("span", "quiet", detail), cross);
  }

  #attach(attachments: Attachment[]): void {
    for (const attachment of attachments) {
      const taken = [PASTE, ...this.#attachments.map(({ name }) => name)];
      this.#attachments.push(withFreeName(attachment, taken));
    }
    this.#changed();
  }

  async #loadPacks(files: File[]): Promise<void> {
    const problem = byId("problem", HTMLElement);
    try {
      const large = files.find((file) => file.size > MAX_PACK_BYTES);
      if (large) throw new Error(t.packTooLarge(large.name));
      const added = await Promise.all(
        files.map(async (file) => ({ name: file.name, text: await file.text() })),
      );
      const kept = this.packs.filter((pack) => !added.some(({ name }) => name === pack.name));
      await this.#events.checkPacks([...kept, ...added]);
      this.packs = [...kept, ...added];
      this.#changed();
    } catch (error) {
      problem.textContent = error instanceof Error ? error.message : String(error);
    }
  }

  #clear(): void {
    this.#attachments = [];
    byId("fields", HTMLFormElement).reset();
    this.editor.text = "";
    this.#changed();
  }

  #changed(): void {
    byId("problem", HTMLElement).textContent = "";
    this.draw();
    this.#events.onChange(false);
  }
}
