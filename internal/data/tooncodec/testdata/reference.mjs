// Answers a JSON array of requests on stdin with the reference library's results.
import process from "node:process";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const { encode, decode } = await import(pathToFileURL(process.argv[2]).href);

const results = (await json(process.stdin)).map(({ encoding, text, options }) => {
  try {
    return { text: encoding ? encode(JSON.parse(text), options) : JSON.stringify(decode(text, options)) };
  } catch (error) {
    return { error: String(error) };
  }
});
process.stdout.write(JSON.stringify(results));
