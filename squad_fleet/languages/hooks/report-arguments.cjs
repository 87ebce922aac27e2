// The runners that are asked for a report, or limited to some tests, on their command line.
"use strict";
const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");
const report = require("./report-file.cjs");

const { chosen } = report;
const WATCH = /^--watch(All)?(=true)?$/;
const BAIL = /^(--bail|--fail-fast)(=|$)/;
const TAKES_A_VALUE = /^(-[crt]|--(config|project|environment|root|dir|reporter|mode|pool|timeout))$/;
const TAKES_NONE = /^--(run|coverage|typecheck|globals|serial|verbose|no-.*)$|=/;

// Adds options before any `--`.
function add(words, ...options) {
  const end = [...words, "--"].indexOf("--");
  return [...words.slice(0, end), ...options, ...words.slice(end)];
}

// Drops an option, together with its value if that is the next word.
function drop(words, option) {
  const isValue = (index) => option.test(words[index - 1]) && !/^-/.test(words[index]);
  const isJoined = (index) => String(words[index - 1]).includes("=");
  return words.filter((word, i) => !option.test(word) && (!isValue(i) || isJoined(i)));
}

// Has a run end by itself, and not at its first failure: one of the base's would hide all the rest.
function toTheEnd(words) {
  const isCount = (word, index) => words[index - 1] === "--bail" && /^\d+$/.test(word);
  return words.filter((word, index) => !WATCH.test(word) && !BAIL.test(word) && !isCount(word, index));
}

function withNamePattern(words) {
  const hasOwn = words.some((word) => /^(-t|--testNamePattern)\b/.test(word));
  if (hasOwn || !chosen.every((test) => test.name.length)) return words;
  const escaped = (part) => part.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const pattern = chosen.map((test) => test.name.map(escaped).join(".*")).join("|");
  return add(words, `--testNamePattern=(?:${pattern})`);
}

// Filters add up, so the command's own give way to the chosen files that they match.
// Returns null if they cannot be told from the value of an option.
function withFiles(words, files) {
  const before = (index) => (/^-/.test(words[index - 1] || "") ? words[index - 1] : "=");
  const isOwn = (word, index) => !/^-|^run$/.test(word) && !TAKES_A_VALUE.test(before(index));
  const isUnclear = (word, index) => /[*!{:]/.test(word) || !TAKES_NONE.test(before(index));
  if (words.some((word, index) => isOwn(word, index) && isUnclear(word, index))) return null;
  const own = words.filter(isOwn).map((word) => path.resolve(word));
  if (!own.every((filter) => fs.existsSync(filter))) return null;
  const kept = files.filter((file) => !own.length || own.some((filter) => file.startsWith(filter)));
  const rest = words.filter((word, index) => !isOwn(word, index));
  const start = Number(rest[0] === "run");
  return [...rest.slice(0, start), ...(kept.length ? kept : [report.path]), ...rest.slice(start)];
}

exports.jest = (words, major) => {
  words = drop(toTheEnd(words), /^--outputFile\b/);
  if (major > 23) words = add(words.filter((word) => word !== "-b"), "--bail=0");
  words = add(words.filter((word) => word !== "--json"), "--json", `--outputFile=${report.path}`);
  if (!chosen || major < 23 || words.some((word) => /^--filter\b/.test(word))) return words;
  words = words.filter((word) => !/^--(coverage|collectCoverage|passWithNoTests)(=|$)/.test(word));
  const filter = `--filter=${path.join(__dirname, "report-filter.cjs")}`;
  return withNamePattern(add(words, filter, "--coverage=false", "--passWithNoTests"));
};

function vitest(words) {
  if (/^(bench|list|init)$/.test(words[0]) || !report.claim()) return words;
  words = toTheEnd(words);
  if (/^(watch|dev)$/.test(words[0])) words[0] = "run";
  words = drop(words, /^--outputFile(\.json)?(=|$)/);
  const limited = chosen && withFiles(words, chosen.map((test) => test.file));
  if (limited) {
    words = limited.filter((word) => !/^--(coverage(\.enabled)?|passWithNoTests)(=|$)/.test(word));
    words = withNamePattern(add(words, "--coverage.enabled=false", "--passWithNoTests"));
  }
  return add(words, "--reporter=default", "--reporter=json", `--outputFile.json=${report.path}`);
}

function ava(words) {
  if (!report.claim()) return words;
  const home = fs.realpathSync(process.argv[1]).replace(/\/(entrypoints\/)?cli\.m?js$/, "");
  const file = path.join(home, "lib", "run-status.js");
  if (require(path.join(home, "package.json")).type !== "module") observeAva(require(file));
  else import(pathToFileURL(file).href).then((loaded) => observeAva(loaded.default));
  words = add(toTheEnd(words), "--no-fail-fast");
  // TypeScript may run from where it was compiled to.
  const files = chosen && chosen.map((test) => test.file);
  return (files && files.every((name) => /js$/.test(name)) && withFiles(words, files)) || words;
}

function observeAva(RunStatus) {
  report.wrap(RunStatus.prototype, "emitStateChange", function (emit, event) {
    const { type, testFile, title, err } = event;
    const { formattedDetails, values, formattedError } = err || {};
    const shown = (formattedDetails || values || []).map((each) => each.formatted);
    const error = err && [err.message, formattedError, ...shown, err.stack].join("\n");
    const isSkipped = type === "selected-test" && (event.skip || event.todo);
    if (isSkipped) report.record(testFile, [title], "skipped");
    else if (type === "test-passed") report.record(testFile, [title], "passed");
    else if (err) report.record(testFile, [title], "failed", error);
    return emit.call(this, event);
  });
  report.wrap(RunStatus.prototype, "suggestExitCode", function (suggest, ...rest) {
    return chosen && !this.stats.files ? 0 : suggest.apply(this, rest);
  });
}

// A part of the tests cannot reach the coverage that all of them must.
function coverage(words) {
  if (!chosen) return words;
  if (words.includes("check-coverage")) process.exit(0);
  const rest = words.filter((word) => !/^--(100|check-coverage(=true)?)$/.test(word));
  return ["--check-coverage=false", ...rest];
}

function tap(words) {
  report.claim();
  return add(drop(toTheEnd(words), /^(-R|--reporter)(=|$)/), "--reporter=tap");
}

const PROGRAMS = { vitest, ava, tap, c8: coverage, nyc: coverage, mocha: toTheEnd };

exports.adapt = (program) => {
  if (!Object.keys(PROGRAMS).includes(program)) return;
  process.argv.push(...PROGRAMS[program](process.argv.splice(2)));
};
