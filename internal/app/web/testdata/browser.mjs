// The pages as a person uses them, in one browser. browser_test.go runs it.

import "./playground.mjs";
import "./drafts.mjs";
import "./reports.mjs";
