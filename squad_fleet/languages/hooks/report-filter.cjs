// Jest's `--filter`. It takes paths from Jest 30 on, and objects before.
"use strict";
const { isChosen } = require("./report-file.cjs");

module.exports = (files) => {
  const kept = files.filter((file) => isChosen(file));
  return { filtered: [...kept, ...kept.map((test) => ({ test }))] };
};
