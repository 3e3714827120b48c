// Runs each line of standard input, a JSON string, in Pyodide: a fresh one, or one that is kept warm.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";

const [folder, mode] = process.argv.slice(2);
const path = resolve(folder, "node_modules/pyodide/pyodide.mjs");
if (!existsSync(path)) {
  console.log(JSON.stringify({ missing: "pyodide" }));
  process.exit();
}
const { loadPyodide } = await import(pathToFileURL(path));
let stdout, pyodide;
console.log("{}");
for await (const line of createInterface({ input: process.stdin })) {
  stdout = "";
  const start = process.hrtime.bigint();
  if (!pyodide || mode === "fresh") {
    pyodide = await loadPyodide({ stdout: (text) => (stdout += text + "\n") });
  }
  pyodide.runPython(JSON.parse(line));
  console.log(JSON.stringify({ ns: Number(process.hrtime.bigint() - start), stdout }));
}
