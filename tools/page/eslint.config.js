import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { files: ["src/**/*.js"], languageOptions: { globals: globals.browser } },
  // These hand functions to the browser.
  { files: ["tools/page/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
