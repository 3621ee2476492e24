// The engine's other two hosts, and where things are.

import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";

export const ROOT = resolve(import.meta.dirname, "../..");

export interface Case {
  lang: "en" | "zh";
  now: string;
  folder: string;
  /** Files in `folder`. */
  names: string[];
}

export function native(
  { lang, now, folder, names }: Case,
  [program, ...leading]: [string, ...string[]] = [join(ROOT, "target/debug/kubectl-diagnose")],
): string {
  const flags = ["-o", "json", "--lang", lang, "--now", now];
  const run = spawnSync(program, [...leading, "analyze", ...flags, "--", ...names], {
    cwd: folder,
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (![0, 1, 3].includes(run.status ?? 2)) throw run.error ?? new Error(run.stderr);
  return run.stdout;
}

export function wasmtime(
  cases: Case[],
  profile: "debug" | "release" = "debug",
): { json: string; milliseconds: number }[] {
  const output = execFileSync(
    join(ROOT, "target/wasm-host", profile, "examples/batch"),
    [join(ROOT, "dist/wasm/diagnose.wasm")],
    {
      input: JSON.stringify(cases),
      encoding: "utf8",
      maxBuffer: Infinity,
      env: { ...process.env, XDG_CACHE_HOME: join(ROOT, "target/wasm-host/tmp/cache") },
    },
  );
  return JSON.parse(output) as ReturnType<typeof wasmtime>;
}

/** `$CHROMIUM`, or one on the path, or else Playwright's own download. */
export function chromiumPath(): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const candidates = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  return process.env.CHROMIUM ?? candidates.find(existsSync);
}
