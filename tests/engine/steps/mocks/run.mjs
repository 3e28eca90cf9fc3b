// Runs each program. Those in TypeScript have no annotations, so they run as modules too.
import { copyFileSync } from "node:fs";
import { parse } from "node:path";
import { pathToFileURL } from "node:url";

for (const path of process.argv.slice(2)) {
    copyFileSync(path, `${path}.mjs`);
    await import(pathToFileURL(`${path}.mjs`)).catch((error) => {
        console.log(JSON.stringify([parse(path).name, String(error)]));
    });
}
