const { isSelected } = require("./channel.cjs");

// Jest 30 wants paths, and earlier versions want `{ test: path }`. Each passes over the other form.
module.exports = async (paths) => ({ filtered: paths.filter(isSelected).flatMap((path) => [path, { test: path }]) });
