// The report of one Node process, and the tests that it is limited to.
// Both lie beside this file, since task runners such as Turborepo filter the environment.
"use strict";
// Taken before a test can replace them.
const { existsSync, openSync, readFileSync, writeSync } = require("fs");
const { stringify } = JSON;
const path = require("path");

const OPTION = `--require "${path.join(__dirname, "report.cjs")}"`;
const OWN_OPTION = /--require "[^"]*\/report\.cjs"|--require \S*\/report\.cjs/g;
const SHIMS = `${path.join(__dirname, "node-bin")}:`;
const CHOSEN = path.join(__dirname, "chosen.json");
const stem = (file) => path.basename(file, path.extname(file));
let descriptor;
let count = 0;
let isClaimed = false;

exports.path = path.join(__dirname, "reports", `${process.pid}-${process.hrtime()[1]}.json`);

// A list of {file, name}, or null for all tests.
exports.chosen = null;
if (existsSync(CHOSEN)) {
  const [top, tests] = JSON.parse(readFileSync(CHOSEN, "utf8"));
  exports.chosen = tests.map(([file, name]) => ({ file: path.join(top, file), name }));
}

// Tells whether a file, or a test in it, is to run. TypeScript may have been compiled elsewhere.
exports.isChosen = (file, name) => {
  if (!exports.chosen || !file) return true;
  const isCompiled = (test) => /\.[cm]?tsx?$/.test(test.file) && /\.[cm]?js$/.test(file);
  return exports.chosen.some(
    (test) =>
      (test.file === path.resolve(file) || (isCompiled(test) && stem(test.file) === stem(file))) &&
      (!name || test.name.every((part) => name.join(" ").includes(part))),
  );
};

// Makes this process the runner, once. What its tests start is left alone.
exports.claim = () => {
  if (isClaimed) return false;
  const { env } = process;
  env.NODE_OPTIONS = (env.NODE_OPTIONS || "").replace(OWN_OPTION, "").trim();
  if (!env.NODE_OPTIONS) delete env.NODE_OPTIONS;
  if (env.PATH) env.PATH = env.PATH.split(SHIMS).join("");
  return (isClaimed = true);
};

// Puts the hook back into one `NAME=value` of an environment.
exports.withHook = (pair) => {
  if (pair.startsWith("PATH=")) return `PATH=${SHIMS}${pair.slice(5)}`;
  return /^NODE_OPTIONS=(?!.*report\.cjs)/.test(pair) ? `${pair} ${OPTION}` : pair;
};

// Begins the report, which then stands in for the runner's output even if it names no test.
exports.begin = () => {
  if (descriptor) return;
  descriptor = openSync(exports.path, "a");
  writeSync(descriptor, "squad: tests\n");
};

// Writes a line at once, so that a crash loses nothing. A later line with its key replaces it.
exports.record = (file, name, status, error, key = count++) => {
  const detail = error ? describe(error) : "";
  exports.begin();
  const line = { key, file: file || "", name: name.filter(Boolean).map(String), status, detail };
  writeSync(descriptor, `${stringify(line)}\n`);
  return key;
};

function describe(error) {
  const [message, stack] = [String(error.message || ""), String(error.stack || "")];
  if (stack.includes(message) && stack) return stack;
  return message ? `${message}\n${stack}` : typeof error === "string" ? error : "";
}

// Replaces a method with one that is given the original first.
exports.wrap = (object, method, replacement) => {
  const original = object[method];
  object[method] = function (...rest) {
    return replacement.call(this, original, ...rest);
  };
};
