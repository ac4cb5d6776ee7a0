import { acknowledged } from './acknowledged.ts';
import { approved } from './approved.ts';
import { badRun } from './bad-run.ts';
import type { MakeCheck } from './check.ts';
import { deploy } from './deploy.ts';
import { everyRunEnds } from './every-run-ends.ts';
import { finishedStep } from './finished-step.ts';
import { NOTHING_THROWS, nothingThrows } from './nothing-throws.ts';
import { oneWorker } from './one-worker.ts';
import { sideEffect } from './side-effect.ts';
import { tables } from './tables.ts';
import { truth } from './truth.ts';
import { waiting } from './waiting.ts';

/** They are asked in this order, and the first to object names the failure. */
export const CHECKS: Record<string, MakeCheck> = {
  'Every run ends once the faults stop': everyRunEnds,
  'What was acknowledged is never lost': acknowledged,
  'One worker at a time': oneWorker,
  'What was approved is what runs': approved,
  'A finished step never runs again': finishedStep,
  'A side effect is never repeated silently': sideEffect,
  'The record tells the truth': truth,
  'Waiting costs nothing': waiting,
  'A deploy does not break a waiting run': deploy,
  'A bad run cannot stop the rest': badRun,
  'The tables equal a rebuild': tables,
  [NOTHING_THROWS]: nothingThrows,
};
