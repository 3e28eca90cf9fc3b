// For a runner that is called as `node RUNNER HOME ANSWERS < jobs.json`: runs each program in turn
// under Pulumi's mocks, and answers with what it sent to the engine.
"use strict";
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { ts, optionsFor } = require("./tsconfig.cjs");

const [home, answers] = process.argv.slice(2);
const pulumi = require(path.join(home, "node_modules/@pulumi/pulumi"));
const { LocalStore } = require(path.join(home, "node_modules/@pulumi/pulumi/runtime/state"));

/** The program that is running, and what it has done so far. */
const current = { job: undefined, record: undefined };

/** Has `note` see each request of one kind, before the mocks answer it. */
function spy(method, note) {
  const monitor = pulumi.runtime.getMonitor();
  const original = monitor[method].bind(monitor);
  monitor[method] = (request, callback) => {
    note(request);
    return original(request, callback);
  };
}

function recordResources({ commonOptions, registeredOptions }) {
  const resource = (request, inputs, own) =>
    current.record.resources.push({
      type: request.getType(),
      name: request.getName(),
      inputs: inputs.toJavaScript(),
      options: { ...commonOptions(request), ...own },
    });
  spy("readResource", (request) => resource(request, request.getProperties(), { id: request.getId() }));
  spy("registerResource", (request) => resource(request, request.getObject(), registeredOptions(request)));
  spy("registerResourceOutputs", (request) => {
    current.record.outputs[request.getUrn()] = request.getOutputs()?.toJavaScript() ?? {};
  });
}

function loadTypeScript(transpile) {
  for (const extension of [".ts", ".tsx", ".mts", ".cts"]) {
    require.extensions[extension] = (module, name) => module._compile(transpile(fs.readFileSync(name, "utf8"), name), name);
  }
  // The project's own modules resolve as the compiler resolves them: `paths`, and ".js" for ".ts".
  const resolve = Module._resolveFilename;
  Module._resolveFilename = function (request, parent, ...rest) {
    const root = current.job?.root;
    if (root && parent?.filename?.startsWith(root) && /\.[cm]?tsx?$/.test(parent.filename)) {
      const found = ts.resolveModuleName(request, parent.filename, optionsFor(root), ts.sys).resolvedModule;
      if (found && !found.extension.startsWith(".d.")) return found.resolvedFileName;
    }
    return resolve.call(this, request, parent, ...rest);
  };
}

async function start(judge, job) {
  process.chdir(job.root);
  global.globalStore = new LocalStore();
  await judge.prepare(job);
  recordResources(judge);
  await pulumi.runtime.runInPulumiStack(async () => {
    const main = path.join(job.root, job.main);
    const exported = judge.isModule(main) ? { ...(await import(pathToFileURL(main))) } : require(main);
    return typeof exported === "function" ? exported() : exported;
  });
}

/**
 * A judge gives:
 * - `prepare(job)`, which sets the mocks and the configuration;
 * - `transpile(source, name)` and `isModule(main)`;
 * - `commonOptions(request)` and `registeredOptions(request)`, the options that it compares;
 * - `blank()`, its own part of a new record, and `fail(error)`, which records a crash.
 */
function runAll(judge) {
  const jobs = JSON.parse(fs.readFileSync(0, "utf8"));
  // A program has finished when the event loop is empty.
  const next = () => {
    if (current.job) fs.appendFileSync(answers, JSON.stringify(current.record) + "\n");
    current.job = jobs.shift();
    if (!current.job) process.exit(0);
    current.record = { resources: [], outputs: {}, invokes: [], ...judge.blank() };
    setImmediate(() => start(judge, current.job).catch(judge.fail));
  };
  loadTypeScript(judge.transpile);
  fs.writeFileSync(answers, "");
  process.on("uncaughtException", judge.fail).on("unhandledRejection", judge.fail).on("beforeExit", next);
}

module.exports = { pulumi, current, spy, runAll };
