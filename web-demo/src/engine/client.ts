// The page's handle on a worker.

import { byId } from "../dom.ts";
import type { FromWorker, Job, Jobs, ToWorker } from "./protocol.ts";

const workerUrl = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));
let compiled: Promise<WebAssembly.Module> | undefined;

interface Control {
  signal?: AbortSignal;
  onProgress?: (bytesRead: number) => void;
}

/** Runs jobs in order. A job that fails or is cancelled takes its worker with it. */
export class Client {
  #worker: Worker | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  run<Name extends keyof Jobs>(
    name: Name,
    request: Jobs[Name]["request"],
    control: Control = {},
  ): Promise<Jobs[Name]["result"]> {
    const result = this.#queue.then(() => this.#execute({ name, ...request } as Job, control));
    this.#queue = result.catch(() => undefined);
    return result as Promise<Jobs[Name]["result"]>;
  }

  async #execute(job: Job, control: Control): Promise<unknown> {
    if (!this.#worker) {
      const module = await (compiled ??= compile());
      const worker = new Worker(workerUrl);
      await exchange(worker, { name: "load", module }, {});
      this.#worker = worker;
    }
    control.signal?.throwIfAborted();
    try {
      return await exchange(this.#worker, job, control);
    } catch (error) {
      // Nothing else stops running WebAssembly, and a trap leaves its memory in doubt.
      this.#worker.terminate();
      this.#worker = undefined;
      throw error;
    }
  }
}

function exchange(worker: Worker, message: ToWorker, control: Control): Promise<unknown> {
  return new Promise((resolve, reject) => {
    control.signal?.addEventListener("abort", () => reject(new Error("cancelled")));
    worker.onerror = (event) => reject(new Error(event.message || "the worker did not start"));
    worker.onmessage = ({ data }: MessageEvent<FromWorker>) => {
      if ("bytesRead" in data) control.onProgress?.(data.bytesRead);
      else if ("error" in data) reject(new Error(data.error));
      else resolve(data.result);
    };
    worker.postMessage(message);
  });
}

async function compile(): Promise<WebAssembly.Module> {
  const binary = atob(byId("module", HTMLScriptElement).text);
  const gzipped = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) gzipped[index] = binary.charCodeAt(index);
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(stream).arrayBuffer());
}
