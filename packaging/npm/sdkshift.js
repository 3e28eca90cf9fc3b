#!/usr/bin/env node
// Runs the binary that this package carries for the current platform.

const { spawnSync } = require("node:child_process");
const path = require("node:path");

const platform = `${process.platform}-${process.arch}`;
const name = process.platform === "win32" ? "sdkshift.exe" : "sdkshift";
const binary = path.join(__dirname, "bin", platform, name);
const { error, signal, status } = spawnSync(binary, process.argv.slice(2), { stdio: "inherit" });

if (error) {
  console.error(`error: this package's binary for ${platform} cannot be run: ${error.message}`);
  console.error("  help: Install sdkshift with cargo or pip instead.");
} else if (signal) {
  process.kill(process.pid, signal);
}
process.exitCode = status ?? 2;
