// Loaded into every Node process of a test run, from Node 10 on. Finds out whether the process is
// a test runner, which then reports each test and runs only those that were chosen.
"use strict";
const { ChildProcess } = require("child_process");
const Module = require("module");
const path = require("path");
const report = require("./report-file.cjs");
const commandLines = require("./report-arguments.cjs");
const libraries = require("./report-libraries.cjs");

const script = process.argv[1] || "";
const program = path.basename(script).replace(/\.[cm]?js$/, "");

// These start a script with a PATH or NODE_OPTIONS of their own making.
if (/^(yarn|cross-env|env-cmd|dotenv)/.test(program) && /node_modules|yarn|\/bin\//.test(script)) {
  report.wrap(ChildProcess.prototype, "spawn", function (spawn, options) {
    const envPairs = options.envPairs.map(report.withHook);
    return spawn.call(this, Object.assign({}, options, { envPairs }));
  });
}

report.wrap(Module.prototype, "load", function (load, file) {
  const result = load.call(this, file);
  for (const [name, observe] of libraries.byFile) if (name.test(file)) observe(this, file);
  return result;
});

if (!Module.builtinModules.includes("worker_threads") || require("worker_threads").isMainThread) {
  if (!script.includes("/node_modules/") && program !== "tap") libraries.nodeTest();
  else commandLines.adapt(/\/ava\/(entrypoints\/)?cli\./.test(script) ? "ava" : program);
}
