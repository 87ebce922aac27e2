// The runners that are observed from inside, however they were started.
"use strict";
const { existsSync } = require("fs");
const path = require("path");
const { Readable, Stream } = require("stream");
const commandLines = require("./report-arguments.cjs");
const { begin, chosen, claim, isChosen, record, wrap } = require("./report-file.cjs");

function jest(module, file) {
  const { run } = module.exports;
  const major = parseInt(require(file.replace(/build\/[^.]*\.js$/, "package.json")).version);
  const reporting = (words, ...rest) =>
    run(claim() ? commandLines.jest(words || process.argv.slice(2), major) : words, ...rest);
  if (run) module.exports = Object.assign({}, module.exports, { run: reporting });
}

function mocha({ exports: Mocha }) {
  let isOwn = false;
  let isRunning = false;
  const titles = (test) =>
    test.titlePath ? test.titlePath() : [...(test.parent ? titles(test.parent) : []), test.title];
  const fileOf = (test) => test && (test.file || fileOf(test.parent));
  // Every file is loaded, since any may hold hooks for all.
  const prune = (suite) => {
    suite.tests = suite.tests.filter((test) => isChosen(fileOf(test), titles(test)));
    suite.suites.forEach(prune);
  };
  const goOn = (suite) => suite.bail(false).suites.forEach(goOn);
  wrap(Mocha.prototype, "run", function (run, ...rest) {
    isOwn = isOwn || claim();
    if (!isOwn || isRunning) return run.apply(this, rest);
    isRunning = true;
    const { _reporter: Reporter, files } = this;
    const isIndirect = ({ file }) => file in require.cache && !files.some((f) => file.endsWith(f));
    if (this.options.parallel) this.files = files.filter((file) => isChosen(file));
    this._reporter = function (runner, options) {
      begin();
      runner.on("start", () => chosen && !chosen.some(isIndirect) && prune(runner.suite));
      runner.on("start", () => runner.suite.bail() && goOn(runner.suite));
      runner.on("pass", (test) => record(fileOf(test), titles(test), "passed"));
      runner.on("fail", (test, error) => record(fileOf(test), titles(test), "failed", error));
      runner.on("pending", (test) => record(fileOf(test), titles(test), "skipped"));
      runner.on("end", () => (isRunning = false));
      return new Reporter(runner, options);
    };
    try {
      return run.apply(this, rest);
    } finally {
      this._reporter = Reporter;
    }
  });
}

function tape({ exports: Results }) {
  const places = new WeakMap();
  let own;
  wrap(Results.prototype, "push", function (push, test) {
    own = own || (claim() && this);
    if (own !== this) return push.call(this, test);
    const frames = String(new Error().stack).match(/\/[^():\n]+(?=:\d+:\d+)/g) || [];
    const isProject = (file) => !file.includes("/node_modules/") && !file.startsWith(__dirname);
    const file = frames.filter(isProject).map((name) => path.normalize(name))[0];
    begin();
    places.set(test, [file, test.name]);
    return isChosen(file) ? push.call(this, test) : undefined;
  });
  wrap(Results.prototype, "_watch", function (watch, test) {
    if (!places.has(test)) return watch.call(this, test);
    const [file, ...name] = places.get(test);
    let key, failure, hasEnded;
    const write = () => {
      const problem = failure || (!hasEnded && "The test did not end.");
      const status = problem ? "failed" : test._skip || test._todo ? "skipped" : "passed";
      key = record(file, name, status, problem, key);
    };
    test.on("prerun", write);
    test.on("test", (inner) => places.set(inner, [file, ...name, inner.name]));
    test.on("result", (result) => {
      if (result.ok !== false || result.todo || result.skip || failure) return;
      const { inspect } = require("util");
      const values = `expected: ${inspect(result.expected)}\nactual: ${inspect(result.actual)}`;
      failure = [result.name, values, result.at].join("\n");
      write();
    });
    test.on("end", () => write((hasEnded = true)));
    return watch.call(this, test);
  });
}

function jasmine({ exports: Runner }) {
  const failures = (result) => result.failedExpectations.map((each) => each.message).join("\n");
  const specDone = (spec) => {
    const group = spec.fullName.slice(0, -spec.description.length).trim();
    const status = /^(passed|failed)$/.test(spec.status) ? spec.status : "skipped";
    // The order is random, unlike the number in the id.
    const key = /^spec\d+$/.test(spec.id) ? Number(spec.id.slice(4)) : undefined;
    record(spec.filename, [group, spec.description], status, failures(spec), key);
  };
  wrap(Runner.prototype, "execute", function (execute, ...rest) {
    if (claim()) this.addReporter({ specDone, reporterCapabilities: { parallel: true } });
    return execute.apply(this, rest);
  });
  if (!chosen || !Runner.prototype.loadSpecs) return;
  wrap(Runner.prototype, "loadSpecs", function (load) {
    this.specFiles = this.specFiles.filter((file) => isChosen(file));
    return this.specFiles.length ? load.call(this) : process.exit(0);
  });
}

function qunit({ exports: QUnit }) {
  if (!QUnit.on || !claim()) return;
  QUnit.on("testEnd", ({ fullName, status, errors }) => {
    const outcome = /^(passed|failed)$/.test(status) ? status : "skipped";
    record("", fullName, outcome, errors[0]);
  });
}

function lab({ exports: reporters }) {
  if (!claim()) return;
  let own;
  wrap(reporters, "generate", function (generate, options) {
    if (own) return generate.call(this, options);
    own = true;
    const reporter = generate.call(this, options);
    wrap(reporter, "test", function (show, test) {
      const status = test.err ? "failed" : test.skipped || test.todo ? "skipped" : "passed";
      record("", [...test.path, test.relativeTitle], status, test.err, test.id);
      return show.call(this, test);
    });
    return reporter;
  });
}

// uvu has no reporters. It puts each test's name into the suite's state, and then prints a mark.
function uvu({ exports: library }) {
  if (!claim()) return;
  let files, current;
  wrap(library, "parse", async (parse, ...rest) => {
    const found = await parse(...rest);
    files = found.suites = found.suites.filter((suite) => isChosen(suite.file));
    return found;
  });
  const observe = (state, title) => {
    const set = (value) => {
      const begun = global.UVU_QUEUE.filter((group) => typeof group[0] !== "string");
      title = value;
      current = value && [(files[begun.length - 1] || {}).file, [state.__suite__, value]];
    };
    Object.defineProperty(state, "__test__", { get: () => title, set, enumerable: true });
  };
  Object.defineProperty(Object.prototype, "__test__", {
    set(title) {
      observe(this, title);
    },
  });
  wrap(process.stdout, "write", function (write, text, ...rest) {
    const mark = current && /^(?:\x1b\[\d+m)?([•✘]) (?:\x1b\[\d+m)?$/.exec(text);
    if (mark) record(...current, mark[1] === "•" ? "passed" : "failed");
    return write.call(this, text, ...rest);
  });
}

// The `esm` package loads files where we cannot see it, but takes those that are loaded already.
function esm(module) {
  for (const file of ["mocha/lib/mocha.js", "tape/lib/results.js"]) {
    const found = module.paths.map((folder) => path.join(folder, file)).find(existsSync);
    if (found) require(found);
  }
}

exports.byFile = [
  [/\/node_modules\/esm\/esm\.js$/, esm],
  [/\/jest-cli\/build\/(cli\/)?index\.js$/, jest],
  [/\/mocha\/lib\/mocha\.c?js$/, mocha],
  [/\/node_modules\/tape\/lib\/results\.js$/, tape],
  [/\/node_modules\/jasmine\/lib\/(jasmine|parallel_runner)\.js$/, jasmine],
  [/\/node_modules\/qunit\/qunit\/qunit\.js$/, qunit],
  [/\/node_modules\/(@hapi\/)?lab\/lib\/reporters\/index\.js$/, lab],
  [/\/node_modules\/uvu\/parse\/index\.js$/, uvu],
];

// node:test runs each file in a process of its own, where a stream announces the results.
exports.nodeTest = () => {
  const isChild = Boolean(process.env.NODE_TEST_CONTEXT);
  const hasAll = process.execArgv.includes("--test");
  if (hasAll && !/isolation[= ]none/.test(process.execArgv.join(" "))) return;
  const script = process.argv[1];
  if (isChild && !isChosen(script)) {
    begin();
    process.exit(0);
  }
  let hasFailed = false;
  const listen = (stream) => {
    const titles = [];
    const end = (status) => (test) => {
      const { type, error } = test.details || {};
      const isSkipped = [test.skip, test.todo].some((is) => is !== undefined && is !== false);
      const isOwnFailure = error && error.failureType !== "subtestsFailed";
      if (type === "suite" && !isOwnFailure && !isSkipped) return;
      const name = [...titles.slice(0, test.nesting), test.name];
      const cause = error && (error.cause || error);
      hasFailed = hasFailed || (status === "failed" && !isSkipped);
      record(hasAll ? test.file : script, name, isSkipped ? "skipped" : status, cause);
    };
    stream.on("test:start", (test) => (titles[test.nesting] = test.name));
    stream.on("test:pass", end("passed")).on("test:fail", end("failed"));
  };
  Object.defineProperty(Readable.prototype, "emit", {
    configurable: true,
    writable: true,
    value(type, test) {
      if (typeof type === "string" && type.startsWith("test:") && test) {
        delete Readable.prototype.emit;
        const startsFiles = typeof test.name === "string" && path.resolve(test.name) === test.file;
        if (!startsFiles && (isChild || claim())) listen(this);
      }
      return Stream.prototype.emit.apply(this, arguments);
    },
  });
  if (!isChild) return;
  let crash;
  process.on("uncaughtExceptionMonitor", (error) => (crash = error));
  process.on("exit", (status) => status && !hasFailed && record(script, [], "failed", crash));
  claim();
};
