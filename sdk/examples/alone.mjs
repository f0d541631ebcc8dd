import { Shaper } from "tokpare";
import { issues } from "./tracker.mjs";

const shaper = new Shaper({ policy: "policy.yaml" });
const text = await shaper.text("list_issues", issues); // a string, or any value that JSON can hold
console.log(text, await shaper.count(text));
