// Bundles the page, its worker and the module into dist/index.html.

import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";

process.chdir(import.meta.dirname);

const worker = bundle("src/engine/worker.ts");
const script = bundle("src/main.ts", { WORKER_SOURCE: JSON.stringify(worker) });
const style = bundle("src/styles/index.css");
const module = gzipSync(readFileSync("../dist/wasm/browser/diagnose_bg.wasm"), { level: 9 });

const policy = [
  "default-src 'none'",
  "connect-src 'none'",
  `script-src ${hash(script)} 'wasm-unsafe-eval'`,
  `style-src ${hash(style)}`,
  "worker-src blob:",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

/** @type {Record<string, string>} */
const parts = {
  policy: `<meta http-equiv="Content-Security-Policy" content="${policy}" />`,
  style: `<style>${style}</style>`,
  module: `<script id="module" type="text/plain">${module.toString("base64")}</script>`,
  script: `<script>${script}</script>`,
};
const page = readFileSync("src/index.html", "utf8").replace(
  /<!-- insert (\w+) -->/g,
  (marker, /** @type {string} */ name) => parts[name] ?? marker,
);
mkdirSync("dist", { recursive: true });
writeFileSync("dist/index.html", page);
console.log(`web-demo/dist/index.html: ${Buffer.byteLength(page)} bytes`);

/**
 * @param {string} entry
 * @param {Record<string, string>} define
 * @returns {string}
 */
function bundle(entry, define = {}) {
  const { outputFiles } = buildSync({
    entryPoints: [entry],
    bundle: true,
    minify: true,
    write: false,
    format: "iife",
    target: "es2022",
    loader: { ".txt": "text" },
    define,
  });
  return outputFiles.map((file) => file.text).join("");
}

/**
 * @param {string} source
 * @returns {string}
 */
function hash(source) {
  return `'sha256-${createHash("sha256").update(source).digest("base64")}'`;
}
