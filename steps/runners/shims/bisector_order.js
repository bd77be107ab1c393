// A reporter for Jest and Vitest that tells of each test. steps/runners/shim.c has the protocol.
"use strict";

/* eslint-env node */
/** @type {{appendFileSync(path: string, text: string): void}} */
// @ts-expect-error Node's own types are not installed
const fs = require("fs");
/** @type {{relative(from: string, to: string): string}} */
// @ts-expect-error likewise
const path = require("path");
/** @type {{env: Record<string, string | undefined>, cwd(): string}} */
// @ts-expect-error likewise
const { env, cwd } = require("process");

/** @typedef {{path: string}} JestFile */
/**
 * @typedef {{fullName: string, status?: string, duration?: number, invocations?: number}} JestCase
 */
/** @typedef {{name: string, type: string, parent: VitestNode, errors(): unknown[]}} VitestNode */
/**
 * @typedef {VitestNode & {
 *     module: {moduleId: string},
 *     options: {mode: string},
 *     result(): {state: string},
 *     diagnostic(): {duration: number} | undefined,
 * }} VitestCase
 */

/** @param {string} text */
function printable(text) {
    return text.replace(/[\0\t\n\r]/g, (char) => JSON.stringify(char).slice(1, -1));
}

/** @param {VitestNode} node @returns {string} what a name pattern is matched against */
function vitestName(node) {
    return node.parent.type === "module" ? node.name : `${vitestName(node.parent)} ${node.name}`;
}

/**
 * Vitest skips the tests of a suite whose `beforeAll` throws.
 * @param {VitestNode} suite @returns {boolean}
 */
function hasBroken(suite) {
    return suite.errors().length > 0 || (suite.type !== "module" && hasBroken(suite.parent));
}

class Reporter {
    /** @param {{nonFlagArgs?: string[], randomize?: boolean, seed?: number}} [jest] */
    constructor(jest) {
        // Taken, so that a suite that a test starts is left alone.
        this.events = env.BISECT_EVENTS;
        delete env.BISECT_EVENTS;
        /** @type {Map<string, string[]>} by name, the ids of the tests that are running */
        this.running = new Map();
        /** @type {Map<string, number>} by name, how many have started */
        this.counts = new Map();
        /** @type {Set<string>} names that have failed, and that Jest may therefore try again */
        this.failed = new Set();
        if (jest && jest.nonFlagArgs) {
            this.begin("jest", jest.nonFlagArgs, jest.randomize ? jest.seed : undefined);
        }
    }

    /** @param {...(string | number)} fields */
    emit(...fields) {
        if (this.events) {
            fs.appendFileSync(this.events, `${fields.map(String).map(printable).join("\t")}\n`);
        }
    }

    /** @param {string} runner @param {string[]} operands @param {number | undefined} seed */
    begin(runner, operands, seed) {
        this.emit("runner", runner);
        for (const operand of operands) {
            this.emit("operand", operand);
        }
        if (seed !== undefined) {
            this.emit("seed", seed);
        }
    }

    /**
     * Tests of one name are numbered.
     * @param {string} file @param {string} name
     */
    start(file, name) {
        const scope = path.relative(cwd(), file);
        const key = `${file}\0${name}`;
        const count = (this.counts.get(key) || 0) + 1;
        const id = `${scope} > ${name}${count > 1 ? ` #${count}` : ""}`;
        this.counts.set(key, count);
        this.running.set(key, [...(this.running.get(key) || []), id]);
        this.emit("scope", scope);
        this.emit("start", id, name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    }

    /** @param {string} file @param {string} name @param {string} state @param {number} ms */
    finish(file, name, state, ms) {
        const key = `${file}\0${name}`;
        if (!(this.running.get(key) || []).length) {
            this.start(file, name); // older Jests tell only of the end
        }
        const id = (this.running.get(key) || []).shift() || "";
        if (state === "failed") {
            this.failed.add(key);
        }
        const result = state === "passed" ? "pass" : state === "failed" ? "fail" : "skip";
        this.emit(result, id, ms / 1000);
    }

    /** @param {JestFile} file @param {JestCase & {mode?: string}} test */
    onTestCaseStart(file, test) {
        const mayBeRetry = this.failed.has(`${file.path}\0${test.fullName}`); // its end will tell
        if (test.mode !== "skip" && test.mode !== "todo" && !mayBeRetry) {
            this.start(file.path, test.fullName);
        }
    }

    /** @param {{filenamePattern?: string[], config: {sequence: {seed?: number}}}} vitest */
    onInit(vitest) {
        this.vitest = vitest;
    }

    onTestRunStart() {
        if (this.vitest) {
            const { filenamePattern, config } = this.vitest;
            this.begin("vitest", filenamePattern || [], config.sequence.seed);
        }
    }

    /** @param {VitestCase} test */
    onTestCaseReady(test) {
        if (test.options.mode !== "skip" && test.options.mode !== "todo") {
            this.start(test.module.moduleId, vitestName(test));
        }
    }

    /**
     * Both runners call this.
     * @param {JestFile | VitestCase} first
     * @param {JestCase} [test]
     */
    onTestCaseResult(first, test) {
        if ("path" in first) {
            const isRetry = test && (test.invocations || 1) > 1;
            if (test && !isRetry && (test.status === "passed" || test.status === "failed")) {
                this.finish(first.path, test.fullName, test.status, test.duration || 0);
            }
        } else if (first.options.mode !== "skip" && first.options.mode !== "todo") {
            const ms = (first.diagnostic() || { duration: 0 }).duration;
            const { state } = first.result();
            const result = state === "skipped" && hasBroken(first.parent) ? "failed" : state;
            this.finish(first.module.moduleId, vitestName(first), result, ms);
        }
    }
}

module.exports = Reporter;
