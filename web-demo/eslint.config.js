import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];
const storage = ["localStorage", "sessionStorage", "indexedDB", "caches"];

export default defineConfig(
  { ignores: ["dist", "test-results"] },
  js.configs.recommended,
  typescript.configs.strictTypeChecked,
  {
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      "no-undef": "off",
      "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
      "@typescript-eslint/no-confusing-void-expression": ["error", { ignoreArrowShorthand: true }],
    },
  },
  {
    files: ["src/**"],
    rules: {
      "no-restricted-properties": [
        "error",
        ...markup.map((property) => ({ property, message: "Evidence must stay text." })),
      ],
      "no-restricted-globals": [
        "error",
        ...storage.map((name) => ({ name, message: "The page stores nothing." })),
      ],
    },
  },
);
