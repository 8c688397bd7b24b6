import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "max-len": ["error", 100],
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  {
    // Scripts that Duktape runs.
    files: ["examples/**/*.js", "tests/firmware/**/*.js"],
    languageOptions: { ecmaVersion: 5, sourceType: "script", globals: { print: "readonly" } },
    rules: { "no-var": "off" },
  },
  {
    files: ["host/view/html/web/**/*.js"],
    languageOptions: { sourceType: "script" },
    rules: {
      // The scripts share one scope, whose names tsc checks.
      "no-undef": "off",
      // Names from the firmware must stay text.
      "no-restricted-properties": ["error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property }))],
    },
  },
];
