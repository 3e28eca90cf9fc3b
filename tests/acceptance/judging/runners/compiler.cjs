// A strict compiler for many projects at once, each with its own `paths`.
"use strict";
const path = require("node:path");
const { ts, options: shared, optionsFor } = require("./tsconfig.cjs");

/** `adjust` may change what an import resolves to. */
function compilerFor(home, jobs, more, adjust = (found) => found) {
  const options = {
    ...shared,
    ...more,
    noEmit: true,
    skipLibCheck: true,
    lib: ["lib.es2022.d.ts"],
    typeRoots: [path.join(home, "node_modules/@types")],
    types: ["node"],
  };
  const ownOptions = new Map(jobs.map((job) => [job.root + path.sep, optionsFor(job.root)]));
  const host = ts.createCompilerHost(options);
  const cache = ts.createModuleResolutionCache(home, (name) => name, shared);
  host.resolveModuleNameLiterals = (literals, importer) => {
    const own = [...ownOptions].find(([root]) => importer.startsWith(root))?.[1] ?? shared;
    return literals.map(({ text }) => adjust(ts.resolveModuleName(text, importer, own, host, own === shared ? cache : undefined)));
  };
  return { options, host };
}

module.exports = { ts, compilerFor };
