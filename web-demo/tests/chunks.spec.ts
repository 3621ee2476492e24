// Runs in Node.js, where a file can be given the stream of an older browser.

import { expect, test } from "@playwright/test";
import { chunks } from "../src/engine/chunks.ts";

class BlobWithoutByteStreams extends Blob {
  override stream() {
    return super.stream().pipeThrough(new TransformStream());
  }
}

for (const Kind of [Blob, BlobWithoutByteStreams]) {
  test(`every byte of a ${Kind.name} is read, in order`, async () => {
    const bytes = Buffer.from(Array.from({ length: 700_001 }, (_, index) => index % 251));
    const copies = [];
    for await (const chunk of chunks({ name: "agent.log", content: new Kind([bytes]) })) {
      copies.push(Buffer.from(chunk));
    }
    expect(Buffer.concat(copies).equals(bytes)).toBe(true);
  });
}
