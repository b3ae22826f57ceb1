// Runs each NAME.js that a test leaves in this window's mailbox, and answers in NAME.json.
const fs = require("node:fs");
const path = require("node:path");
const vscode = require("vscode");

const AsyncFunction = (async () => {}).constructor;

async function answer(script) {
  const body = fs.readFileSync(script, "utf8");
  fs.rmSync(script);
  let result;
  try {
    result = { value: (await new AsyncFunction("vscode", body)(vscode)) ?? null };
  } catch (error) {
    result = { error: String(error) };
  }
  fs.writeFileSync(`${script}.part`, JSON.stringify(result));
  fs.renameSync(`${script}.part`, script.replace(/\.js$/, ".json"));
}

exports.activate = () => {
  const mailbox = path.join(process.env.DRIVER_MAILBOXES, vscode.workspace.workspaceFolders[0].name);
  setInterval(() => {
    for (const name of fs.readdirSync(mailbox).filter((name) => name.endsWith(".js"))) {
      void answer(path.join(mailbox, name));
    }
  }, 50);
};
