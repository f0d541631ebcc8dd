// The traffic page's buttons. All else there works without a script.

import { find } from "./dom.js";
import { download, offerRecipes } from "./export.js";

const save = find("#save-policy", HTMLButtonElement);
save.addEventListener("click", () => download(save, Promise.resolve(new Blob([find("#policy", HTMLElement).textContent])), "policy.yaml"));
offerRecipes();
