// CommonJS, so that NODE_PATH can point at the packages that .ci/linters.sh
// installs outside the checkout.
const js = require("@eslint/js");
const globals = require("globals");

module.exports = [
  { ignores: ["dist/"] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: ["error", "smart"], "no-var": "error", "prefer-const": "error" },
  },
  { files: ["internal/app/web/**"], languageOptions: { globals: globals.browser } },
];
