import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import svelte from "eslint-plugin-svelte";
import ts from "typescript-eslint";

const LETTER = "/[A-Za-z\\u4e00-\\u9fff]/";
const WORDED = "/^(alt|aria-label|caption|detail|done|field|label|placeholder|text|title|verb)$/";
// A capitalised word with another after it, or any Chinese.
const PHRASE = "/^[A-Z][a-z]*,? [a-z]|[\\u4e00-\\u9fff]/";
const BARE_TEXT = [
  `:not(SvelteStyleElement, SvelteElement[name.name="kbd"]) > SvelteText[value=${LETTER}]`,
  `SvelteAttribute[key.name=${WORDED}] > SvelteLiteral[value=${LETTER}]`,
  `SvelteMustacheTag ConditionalExpression > Literal[value=/^[A-Z][a-z]/]`,
  `Property[key.name=${WORDED}] > Literal[value=/^[A-Z][a-z]/]`,
  `Literal[value=${PHRASE}]`,
  `TemplateElement[value.raw=${PHRASE}]`,
];

export default defineConfig(
  globalIgnores(["**/dist", "client/src/schema.ts"]),
  js.configs.recommended,
  ts.configs.strict,
  svelte.configs.recommended,
  {
    files: ["client/**/*.ts"],
    extends: [ts.configs.recommendedTypeCheckedOnly],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    files: ["**/*.svelte", "**/*.svelte.ts"],
    languageOptions: { parserOptions: { parser: ts.parser } },
    // svelte-check knows the browser's globals, and reports unknown names.
    rules: { "no-undef": "off" },
  },
  {
    files: ["app/src/**/*.{ts,svelte}"],
    ignores: ["app/src/messages/*"],
    rules: {
      "no-restricted-syntax": [
        "error",
        ...BARE_TEXT.map((selector) => ({
          selector,
          message: "Put this text in app/src/messages, and use t().",
        })),
      ],
    },
  },
);
