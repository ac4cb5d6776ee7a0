// REVIEW_KILLS=all kills each process at every boundary, which takes some minutes. A number widens the sample.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openReview } from './review-processes.ts';

const { REVIEW_KILLS = '2', REVIEW_SEED = '1' } = process.env;
const KILLS = REVIEW_KILLS === 'all' ? Number.POSITIVE_INFINITY : Number(REVIEW_KILLS);
const SWEEP_TIMEOUT_MS = 3_600_000;

const head = (side) => side.query('SELECT coalesce(max(position), 0) AS at FROM events')[0].at;

const factsAfter = (side, position, type) =>
  side
    .query('SELECT stream_id, facts FROM events WHERE position > ? AND type = ?', position, type)
    .map(({ stream_id, facts }) => ({ ...JSON.parse(facts), stream_id }));

/** Each run that began after that position, as its agent and how it has ended. */
function runsAfter(side, position) {
  const ends = factsAfter(side, position, 'RunEnded');
  return factsAfter(side, position, 'RunCreated')
    .map((run) => `${run.agentCode} ${ends.find(({ stream_id }) => stream_id === run.stream_id)?.status}`)
    .sort();
}

/** Whether the index has read the whole log, and found that nothing more is owed. */
const isIdle = (side) =>
  side.query(
    `SELECT NOT EXISTS (SELECT 1 FROM due)
        AND position ->> 3 = (SELECT id FROM events ORDER BY events.position DESC LIMIT 1) AS idle
     FROM due_checkpoint`,
  )[0]?.idle === 1;

/** Plays one review. It gives the boundaries that the victim passed, and whether it met the one at which it is killed. */
async function story(sides, victim, runId, at = 'nowhere') {
  const { coordinator, security } = sides;
  const from = { coordinator: head(coordinator), security: head(security) };
  const { server } = victim;
  server.arm(at);
  let restarted = null;
  async function reviveIfKilled() {
    if (server.hasSprung()) restarted ??= server.exited.then(() => victim.start());
    await restarted;
  }
  const until = (read) => expect.poll(() => reviveIfKilled().then(read), { message: at, timeout: 60_000 });

  // A caller that heard no answer asks again.
  const body = { agent_code: 'review', run_id: runId, input: 'Log the password.' };
  await until(async () => (await coordinator.server.api('POST', '/api/runs', { body })).status).toBeLessThan(300);
  await until(() => isIdle(coordinator) && isIdle(security)).toBe(true);
  await reviveIfKilled();

  expect((await coordinator.server.api('GET', `/api/runs/${runId}`)).body.data, at).toMatchObject({
    status: 'success',
    output: { approved: false, verdicts: [{ reviewer: 'style' }, { reviewer: 'security', approved: false }] },
  });
  expect(runsAfter(security, from.security), at).toEqual(['security success']);
  // A member whose request was lost with the process is not asked again once the group is decided.
  expect(runsAfter(coordinator, from.coordinator), at).toBeOneOf([
    ['review success', 'style success', 'tests cancelled'],
    ...(restarted ? [['review success', 'style success']] : []),
  ]);
  expect(factsAfter(coordinator, from.coordinator, 'DelegationRequested'), at).toHaveLength(3);
  const trail = server.trail();
  server.arm('nowhere');
  return { trail, wasKilled: restarted !== null };
}

test('the review example ends with one run for each member, wherever either process is killed', {
  timeout: SWEEP_TIMEOUT_MS,
}, async () => {
  const sides = await openReview();
  let stories = 0;
  for (const [name, victim] of Object.entries(sides)) {
    const tell = (at) => story(sides, victim, `review-${stories++}`, at);
    // Only the first review stores the definitions.
    const trail = (await tell()).trail.filter((at) => !at.includes('definition')).sort();
    expect(trail).toEqual(expect.arrayContaining(['before run RunCreated #1', 'after webhooks WebhookSet #1']));
    const everyOrder = fc.shuffledSubarray(trail, { minLength: trail.length });
    const [points] = fc.sample(everyOrder, { seed: Number(REVIEW_SEED), numRuns: 1 });

    // Members work at once, so which of their events share an append varies, and a boundary may not come again.
    let kills = 0;
    for (const at of points) {
      if (kills >= KILLS) break;
      const { wasKilled } = await tell(at);
      if (wasKilled) kills += 1;
    }
    expect(kills, `kills of ${name}`).toBeGreaterThanOrEqual(Math.min(KILLS, points.length / 2));
  }
});
