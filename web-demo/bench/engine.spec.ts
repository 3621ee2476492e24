// The measurements of bench/wasm. They print figures and assert none.

import { statSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { expect, type Page } from "@playwright/test";
import { native, wasmtime, type Case } from "../tests/hosts.ts";
import { sample, settled, test } from "../tests/page.ts";

test("a 20 KB paste", async ({ page }, info) => {
  const samples = ["hostport", "ipvs", "name-not-found", "healthy"].map(sample).join("");
  const text = samples.repeat(Math.ceil(20_000 / samples.length)).slice(0, 20_000);
  const times: number[] = [];
  for (let run = 0; run < 11; run++) {
    await watch(page, "input");
    await page.locator("#paste").evaluate((area: HTMLTextAreaElement, value) => {
      area.value = value;
      area.dispatchEvent(new InputEvent("input", { inputType: "insertFromPaste" }));
    }, text);
    times.push(await elapsed(page));
  }
  console.log(
    `Chromium, input to report in the DOM: first ${times[0]?.toFixed(1) ?? ""} ms, median ${median(times).toFixed(1)} ms`,
  );

  const path = info.outputPath("paste.txt");
  writeFileSync(path, text);
  console.log(`wasmtime, a fresh instance each: median ${inWasmtime(path, 101).toFixed(1)} ms`);
});

test("a large log", async ({ page }) => {
  const path = process.env.BENCH_LOG ?? "";
  test.skip(path === "", "no log was given");
  const print = (host: string, milliseconds: number): void => {
    const rate = statSync(path).size / 1000 / milliseconds;
    console.log(`${host}: median ${milliseconds.toFixed(0)} ms, ${rate.toFixed(0)} MB/s`);
  };

  const times: number[] = [];
  for (let run = 0; run < 5; run++) {
    await page.locator("#clear").click();
    await settled(page);
    await watch(page, "change");
    await page.locator("#files").setInputFiles(path);
    times.push(await elapsed(page));
  }
  print("Chromium", median(times));
  print("wasmtime", inWasmtime(path, 5));

  const binary = process.env.BENCH_NATIVE;
  if (binary) {
    const runs = Array.from({ length: 5 }, () => {
      const start = performance.now();
      native(caseOf(path), ["taskset", "-c", "0", binary]);
      return performance.now() - start;
    });
    print("native, one processor", median(runs));
  }
});

/** Times, inside the page, from the next such event to the next result. */
async function watch(page: Page, event: string): Promise<void> {
  await page.locator("#result").evaluate((result: HTMLElement, type) => {
    delete result.dataset.elapsed;
    let start = 0;
    addEventListener(type, () => (start = performance.now()), { capture: true, once: true });
    new MutationObserver((_, observer) => {
      result.dataset.elapsed = String(performance.now() - start);
      observer.disconnect();
    }).observe(result, { childList: true });
  }, event);
}

async function elapsed(page: Page): Promise<number> {
  await expect(page.locator("#result[data-elapsed] .verdict")).toBeAttached({ timeout: 300_000 });
  return Number(await page.locator("#result").getAttribute("data-elapsed"));
}

function inWasmtime(path: string, runs: number): number {
  const answers = wasmtime(
    Array.from({ length: runs }, () => caseOf(path)),
    "release",
  );
  return median(answers.map(({ milliseconds }) => milliseconds));
}

function caseOf(path: string): Case {
  return {
    lang: "en",
    now: new Date().toISOString(),
    folder: dirname(path),
    names: [basename(path)],
  };
}

function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
}
