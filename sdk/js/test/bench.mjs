// Prints the median and best milliseconds of each way to shape a JSON file. BenchmarkLibraryRatio runs it.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { Shaper } from "tokpare";

const shaper = new Shaper();
const text = readFileSync(process.argv[2], "utf8");
const value = JSON.parse(text);
const ways = Object.entries({
  text: () => shaper.text("list", text),
  value: () => shaper.text("list", value),
  command: () => execFileSync("tokpare", ["shape"], { input: text }),
}).map(([name, way]) => ({ name, way, times: /** @type {number[]} */ ([]) }));

for (let round = 0; round < 5; round++) {
  for (const { way, times } of ways) {
    for (let start, end = performance.now() + 200; (start = performance.now()) < end; ) {
      await way();
      times.push(performance.now() - start);
    }
  }
}
const figures = ways.flatMap(({ name, times }) => [
  [name, times.sort((a, b) => a - b)[times.length >> 1]],
  [`${name}-best`, times[0]],
]);
console.log(JSON.stringify(Object.fromEntries(figures)));
