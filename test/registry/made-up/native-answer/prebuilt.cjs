// Notes what an install script can see, and asks a mirror for the module as prebuild-install would.
const fs = require("node:fs");

const { env } = process;
fs.writeFileSync("seen.json", JSON.stringify({ env, files: fs.readdirSync(env.INIT_CWD).sort() }));

const path = `${env.npm_config_native_answer_binary_host}/answer.node`;
require("node:http").get(env.http_proxy, { path }, (response) => {
  if (response.statusCode !== 200) process.exit(1);
  fs.mkdirSync("build/Release", { recursive: true });
  response.pipe(fs.createWriteStream("build/Release/answer.node"));
});
