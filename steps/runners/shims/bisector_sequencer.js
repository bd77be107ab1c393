// Makes Jest and Vitest run files in the order of the command line. Vitest has no flag for a
// sequencer, so there this is given as a reporter, and installs itself.
"use strict";

/* eslint-env node */
/** @type {{readFileSync(path: string, encoding: string): string}} */
// @ts-expect-error Node's own types are not installed
const fs = require("fs");
/** @type {{relative(from: string, to: string): string}} */
// @ts-expect-error likewise
const path = require("path");
/** @type {{env: Record<string, string | undefined>, argv: string[], cwd(): string}} */
// @ts-expect-error likewise
const { env, argv, cwd } = require("process");

/** @typedef {{path?: string, moduleId?: string}} TestFile */

/** @param {TestFile} file */
function place(file) {
    return argv.lastIndexOf(path.relative(cwd(), file.path || file.moduleId || ""));
}

class Sequencer {
    /** @param {TestFile[]} files */
    sort(files) {
        // Vitest also takes the files whose names merely contain one that was asked for.
        return files.filter((file) => place(file) >= 0).sort((a, b) => place(a) - place(b));
    }

    cacheResults() {}

    /** @param {{config: {sequence: {sequencer: unknown}}}} vitest */
    onInit(vitest) {
        vitest.config.sequence.sequencer = Sequencer;
    }
}

// Loaded at start-up, it passes on a pattern that is too long for a command line.
if (env.BISECT_PATTERN && /(^|\/)(jest|vitest)(\.m?js)?$/.test(argv[1] || "")) {
    argv.push(`--testNamePattern=${fs.readFileSync(env.BISECT_PATTERN, "utf8")}`);
    delete env.BISECT_PATTERN;
}

module.exports = Sequencer;
