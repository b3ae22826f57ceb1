// For the dashboard's JavaScript. It is here because ESLint is installed here.
import js from "@eslint/js";
import { defineConfig } from "eslint/config";

const BROWSER = `addEventListener clearInterval clearTimeout dispatchEvent document Event fetch
  getComputedStyle history localStorage location navigator matchMedia MutationObserver
  removeEventListener scrollTo setInterval setTimeout URL URLSearchParams`.split(/\s+/);

export default defineConfig(js.configs.recommended, {
  languageOptions: { globals: Object.fromEntries(BROWSER.map((name) => [name, "readonly"])) },
  rules: {
    eqeqeq: "error",
    "prefer-const": "error",
    "no-restricted-syntax": [
      "error",
      {
        selector: ":matches(Identifier[name=/HTML/], TemplateElement[value.raw=/InnerHTML/])",
        message: "What peers wrote must stay text.",
      },
    ],
  },
});
