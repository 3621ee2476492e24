// Reads a paste or a file a little at a time.

import { describe, type Piece } from "./protocol.ts";

const BUFFER_BYTES = 256 * 1024;

/** The file is gone, locked, or has changed since it was chosen. */
export class ReadError extends Error {}

/** Each chunk is valid only until the next is asked for. */
export async function* chunks({ content, problem }: Piece): AsyncGenerator<Uint8Array> {
  if (problem !== undefined) throw new ReadError(problem);
  if (typeof content === "string") {
    yield new TextEncoder().encode(content);
    return;
  }
  const reader = readerOf(content.stream());
  try {
    let next = await reader.read(new Uint8Array(BUFFER_BYTES));
    for (; !next.done; next = await reader.read(new Uint8Array(next.value.buffer))) {
      yield next.value;
    }
  } catch (error) {
    throw new ReadError(describe(error));
  } finally {
    // Cancelling a stream that has failed only repeats its error.
    reader.cancel().catch(() => undefined);
  }
}

type Bytes = Uint8Array<ArrayBuffer>;

interface Reader {
  read(spare: Bytes): Promise<ReadableStreamReadResult<Bytes>>;
  cancel(): Promise<void>;
}

/** Refilling one buffer takes a third off a large diagnosis, but not every browser can do it. */
function readerOf(stream: ReadableStream<Bytes>): Reader {
  try {
    return stream.getReader({ mode: "byob" });
  } catch {
    return stream.getReader();
  }
}
