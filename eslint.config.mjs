import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/"] },
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-shadow": "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["**/*.mjs"], languageOptions: { globals: globals.node } },
  {
    files: ["host/view/web/*.js"],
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
