// Packs built binaries as an npm package in the working directory, and prints its file name.
// Usage: node pack.js [PLATFORM-ARCH=]BINARY...

const { execSync } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

const checkout = path.join(__dirname, "..", "..");
const binaries = process.argv.slice(2);
if (binaries.length === 0) {
  console.error("usage: node pack.js [PLATFORM-ARCH=]BINARY...");
  process.exit(2);
}

const metadata = execSync("cargo metadata --format-version 1 --no-deps", { cwd: checkout });
const { name, version, description, license, keywords } = JSON.parse(metadata).packages[0];
const manifest = { name, version, description, license, keywords, bin: { sdkshift: "sdkshift.js" } };

const folder = fs.mkdtempSync(path.join(os.tmpdir(), "sdkshift-npm-"));
try {
  fs.writeFileSync(path.join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  for (const file of ["README.md", "LICENSE", "packaging/npm/sdkshift.js"]) {
    fs.copyFileSync(path.join(checkout, file), path.join(folder, path.basename(file)));
  }
  for (const argument of binaries) {
    const here = `${process.platform}-${process.arch}`;
    const [, platform = here, binary] = argument.match(/^(?:(\w+-\w+)=)?(.*)$/s);
    const file = platform.startsWith("win32") ? "sdkshift.exe" : "sdkshift";
    const packed = path.join(folder, "bin", platform, file);
    fs.cpSync(binary, packed, { dereference: true });
    fs.chmodSync(packed, 0o755);
  }
  const archive = execSync("npm pack --silent", { cwd: folder, encoding: "utf8" }).trim();
  fs.copyFileSync(path.join(folder, archive), archive);
  console.log(archive);
} finally {
  fs.rmSync(folder, { recursive: true });
}
