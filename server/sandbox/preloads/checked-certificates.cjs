// Some versions of Playwright, such as 1.51, check no certificate behind a proxy, and the sandbox's way out is one.
const tls = require("node:tls");

const { connect } = tls;
tls.connect = (...args) =>
  connect(...args.map((each) => (each?.rejectUnauthorized === false ? { ...each, rejectUnauthorized: true } : each)));
