// Loaded into every Node process of a test run. Asks Jest, Vitest and Mocha for a report.
const fs = require("fs");
const path = require("path");

const program = path.basename(process.argv[1] || "").replace(/^_|\.[cm]?js$/g, "");
const report = path.join(process.env.SQUAD_REPORTS || "", `${process.pid}.json`);
const options = new Map([
  ["jest", ["--json", `--outputFile=${report}`]],
  ["vitest", ["--reporter=default", "--reporter=json", `--outputFile.json=${report}`]],
  ["mocha", ["--reporter", __filename]],
]).get(program);

// A runner that a test starts is left alone.
if (options && process.env.SQUAD_REPORTS && !process.env.SQUAD_REPORTING) {
  process.env.SQUAD_REPORTING = program;
  const end = process.argv.indexOf("--");
  process.argv.splice(end < 0 ? process.argv.length : end, 0, ...options);
}

// The reporter for Mocha, which writes what Jest does.
module.exports = function (runner) {
  const testResults = [];
  const record = (status) => (test, error) => {
    const ancestorTitles = [];
    for (let suite = test.parent; suite; suite = suite.parent) ancestorTitles.unshift(suite.title);
    const failureMessages = error ? [String(error.stack || error.message || error)] : [];
    testResults.push({
      name: test.file || (test.parent && test.parent.file) || "",
      assertionResults: [{ ancestorTitles, title: test.title, status, failureMessages }],
    });
  };
  runner.on("pass", record("passed"));
  runner.on("fail", record("failed"));
  runner.on("pending", record("pending"));
  runner.on("end", () => fs.writeFileSync(report, JSON.stringify({ testResults })));
};
