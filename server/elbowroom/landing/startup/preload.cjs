// Makes Node load from the test's checkout what a linked package would load from a worktree.
"use strict";

const fs = require("fs");
const Module = require("module");
const path = require("path");
const { fileURLToPath, pathToFileURL } = require("url");

const [checkout, ...worktrees] = fs.readFileSync(path.join(__dirname, "places"), "utf8").split("\0");

/** Its place in the checkout, or the file itself if it is not a worktree's own. */
function moved(file) {
  if (!path.isAbsolute(file) || file.split(path.sep).includes("node_modules")) {
    return file;
  }
  let root = file;
  while (!fs.existsSync(path.join(root, ".git")) && root !== path.dirname(root)) {
    root = path.dirname(root);
  }
  if (!worktrees.includes(root) || isTool(file, root)) {
    return file;
  }
  fs.appendFileSync(path.join(__dirname, "reached"), `${file}\0`);
  return checkout + file.slice(root.length);
}

/** Whether it lies in a hidden folder that the checkout lacks, such as `.yarn`. */
function isTool(file, root) {
  const [top] = path.relative(root, file).split(path.sep);
  return top.startsWith(".") && !fs.existsSync(path.join(checkout, top));
}

if (Module.registerHooks) {
  Module.registerHooks({
    resolve(specifier, context, next) {
      const found = next(specifier, context);
      const file = found.url.startsWith("file:") && fileURLToPath(found.url);
      const place = file && moved(file);
      return place === file ? found : { ...found, url: pathToFileURL(place).href };
    },
  });
} else {
  // Before Node 22.15, only `require` can be led elsewhere without a thread for the hooks.
  const resolve = Module._resolveFilename;
  Module._resolveFilename = function (...given) {
    return moved(resolve.apply(this, given));
  };
}
