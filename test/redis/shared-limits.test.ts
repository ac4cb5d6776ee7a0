import { describe, expect, test } from 'vitest';
import { openOffice, statusesOf, TWO_REQUESTS } from '../governance/office.ts';
import { isInstalled, query } from '../harness/databases.ts';
import { desk } from '../users/desk.ts';
import { ownRedis } from './redis.ts';

describe.skipIf(!isInstalled('redis'))('with Redis', () => {
  test('nodes share their buckets, count for themselves while it hangs, and share again', async () => {
    const redis = await ownRedis();
    const first = await openOffice({ ...TWO_REQUESTS, REDIS_URL: redis.url });
    const nodes = [first, await openOffice(first.env)];
    const inTurn = (user, count) =>
      statusesOf(count, async (n) => (await nodes[n % 2].as(user)).call('GET', '/api/runs/none'));
    // A node that waits too long for Redis counts for itself, so each try is another user's.
    let users = 0;
    const sharing = () => expect.poll(() => inTurn(`user${users++}`, 3)).toEqual([404, 404, 429]);
    await sharing();
    const rare = async (n) => (await (await nodes[n % 2].as('ada')).mcp('desk_rare')).text;
    await rare(0);
    await rare(1);
    await expect.poll(() => rare(0)).toContain('over its rate limit');
    const buckets = await query(redis.url, 'keys refold:bucket:*');
    expect(buckets).not.toEqual([]);
    for (const key of buckets) expect(await query(redis.url, `pttl ${key}`)).toBeGreaterThan(0);

    redis.signal('SIGSTOP');
    expect(await inTurn('ada', 6)).toEqual([404, 404, 404, 404, 429, 429]);
    redis.signal('SIGCONT');
    await sharing();
  });

  test('failed logins count across nodes, and a node keeps its own when Redis is lost', async () => {
    const redis = await ownRedis();
    const first = await desk({ REDIS_URL: redis.url, AUTH_LOGIN_ATTEMPTS: '1' });
    const second = await desk(first.env);
    await first.register('ada');
    expect(await statusesOf(2, (n) => [first, second][n].login('ada'))).toEqual([200, 200]);
    expect((await first.login('ada', 'a wrong password')).status).toBe(401);
    expect((await second.login('ada')).status).toBe(429);
    await redis.crash();
    expect(await statusesOf(2, (n) => [first, second][n].login('ada'))).toEqual([429, 200]);
  });
});
