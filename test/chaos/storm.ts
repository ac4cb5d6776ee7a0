import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Clients } from './clients.ts';
import { diceOf } from './dice.ts';
import { FAULTS, planFaults } from './faults.ts';
import { planJobs } from './jobs.ts';
import { answerUnknownOutcomes } from './operator.ts';
import { progressIn } from './tables.ts';

/** Each fault strikes in the midst of a wave of new jobs. */
const WAVE_MS = 5000;
const LOOK_MS = 1000;
/** After the last fault, a cluster that makes no progress for this long is judged as it stands. */
const PATIENCE_MS = 60_000;

async function settle(cluster, jobs, signal) {
  const unanswered = jobs.filter(({ answer }) => answer === 'never').length;
  const goal = JSON.stringify({ ended: jobs.length - unanswered, unfinished: unanswered });
  for (let last = '', changedMs = Date.now(); last !== goal; ) {
    if (Date.now() - changedMs > PATIENCE_MS) throw new Error(`The live tables stayed at ${last}, short of ${goal}.`);
    await sleep(LOOK_MS, undefined, { signal });
    const now = JSON.stringify(await progressIn(cluster));
    if (now !== last) [last, changedMs] = [now, Date.now()];
  }
}

/** Sends the jobs while the faults strike, and then waits for the cluster to finish them. */
export async function storm(cluster, { runs, seed }, interrupted) {
  const over = new AbortController();
  const signal = AbortSignal.any([interrupted, over.signal]);
  setMaxListeners(0, signal);
  const jobs = planJobs(runs, diceOf(seed, 'jobs'));
  const dice = diceOf(seed, 'faults');
  const faults = planFaults(runs, dice);
  const clients = new Clients(cluster, diceOf(seed, 'clients'), signal);
  const mishaps = [];
  const noteMishap = (error) => void (signal.aborted || mishaps.push(error.message));
  const pause = (ms) => sleep(ms, undefined, { signal });

  async function operate() {
    for (;;) {
      await pause(LOOK_MS);
      await answerUnknownOutcomes(cluster, clients).catch(noteMishap);
    }
  }
  async function sendWave(wave) {
    for (const job of wave) {
      clients.perform(job).catch(noteMishap);
      await pause(WAVE_MS / wave.length);
    }
  }

  try {
    operate().catch(noteMishap);
    const boundary = (index) => Math.round((index * runs) / faults.length);
    for (const [index, fault] of faults.entries()) {
      const sending = sendWave(jobs.slice(boundary(index), boundary(index + 1))).catch(noteMishap);
      await pause(dice.between(0.3, 0.7) * WAVE_MS);
      console.error(`${index + 1}/${faults.length} ${fault}`);
      await FAULTS[fault](cluster, dice, signal);
      await sending;
    }
    const calmMs = Date.now();
    await settle(cluster, jobs, signal).catch(noteMishap);
    signal.throwIfAborted();
    return { jobs, faults, mishaps, repeats: clients.repeats, settlingMs: Date.now() - calmMs };
  } finally {
    over.abort();
  }
}
