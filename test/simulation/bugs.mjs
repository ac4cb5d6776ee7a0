import { inRepository } from './bundle.mjs';

/** Each puts the expression `wrong` in the place of the expression `right`, and must be caught by the check `caughtBy`. */
export const BUGS = {
  'no-fencing': {
    file: 'aggregates/run/work.ts',
    right: 'run.workerId === workerId && run.attempt === claim',
    wrong: 'run.workerId !== null',
    caughtBy: 'One worker at a time',
  },
  'tool-after-lease': {
    file: 'src/worker/execution.ts',
    right: '!(lease.holds() && lease.term === this.term)',
    wrong: 'false',
    caughtBy: 'One worker at a time',
  },
  'tool-before-durable-start': {
    file: 'src/worker/worker.ts',
    right: 'current.execution.review(run)',
    wrong: '(current.execution.follow(run), false)',
    caughtBy: 'A side effect is never repeated silently',
  },
  'plain-tool-rerun': {
    file: 'aggregates/run/next/guards.ts',
    right: '!(mayRunAgain(tool) && verdict.mayRunAgain)',
    wrong: 'false',
    caughtBy: 'A side effect is never repeated silently',
  },
  'acknowledged-before-append': {
    file: 'commands/repository.ts',
    right: 'await this.ports.store.append(stream, base.version, events)',
    wrong: `events[0].event.type === 'RunCreated'
      ? (this.ports.store.append(stream, base.version, events).catch(() => {}), { ok: true, size: 1 })
      : await this.ports.store.append(stream, base.version, events)`,
    caughtBy: 'What was acknowledged is never lost',
  },
  'denied-call-runs': {
    file: 'aggregates/run/answers.ts',
    right: "{ decision: 'denied', events: [endedWith(at, path, 'refused', denial)] }",
    wrong: "{ decision: 'approved', events: [] }",
    caughtBy: 'What was approved is what runs',
  },
  'finished-tools-redone': {
    file: 'aggregates/run/work.ts',
    right: 'run.executing.toArray()',
    wrong: '[...run.steps.filter((step) => step.kind === "tool" && step.attempt > 0).keys()]',
    caughtBy: 'A finished step never runs again',
  },
  'cut-off-tool-called-failed': {
    file: 'src/worker/perform-tool.ts',
    right: 'isInDoubt && cutOff.length > 0',
    wrong: 'false',
    caughtBy: 'The record tells the truth',
  },
  'waiting-run-polled': {
    file: 'src/worker/due-index.ts',
    right: '{ ...forAnyone, dueAtMs: Date.parse(owed.expiresAt) }',
    wrong: 'forAnyone',
    caughtBy: 'Waiting costs nothing',
  },
  'definition-not-pinned': {
    file: 'commands/context.ts',
    right: 'definitions.of(definitionChecksum)',
    wrong: 'ports.catalog.find(run.origin.agentCode)?.definition ?? definitions.of(definitionChecksum)',
    caughtBy: 'A deploy does not break a waiting run',
  },
  'crashes-not-counted': {
    file: 'aggregates/run/work.ts',
    right: 'run.crashes + 1 >= CRASHES_BEFORE_FAILURE',
    wrong: 'false',
    caughtBy: 'A bad run cannot stop the rest',
  },
  'dead-worker-keeps-runs': {
    file: 'src/worker/worker.ts',
    right: 'this.lease.hasDied(workerId)',
    wrong: 'false',
    caughtBy: 'Every run ends once the faults stop',
  },
  'no-compare-and-set': {
    file: 'projections/tables/checkpoint.ts',
    right: 'numUpdatedRows === 0n',
    wrong: 'false',
    caughtBy: 'The tables equal a rebuild',
  },
};

/** A bundler plugin. All the bugs go into one bundle, where each lies dormant until a player is told its name. */
export function plantBugs() {
  const unplanted = new Set(Object.keys(BUGS));
  return {
    name: 'plant-bugs',
    transform(source, id) {
      let code = source;
      for (const [name, { file, right, wrong }] of Object.entries(BUGS)) {
        if (id !== inRepository(file) || code.split(right).length !== 2) continue;
        code = code.replace(right, () => `(globalThis.plantedBug === '${name}' ? (${wrong}) : (${right}))`);
        unplanted.delete(name);
      }
      return code === source ? null : code;
    },
    buildEnd() {
      for (const name of unplanted)
        this.error(`Cannot plant ${name}: ${BUGS[name].file} must hold this text once: ${BUGS[name].right}`);
    },
  };
}
