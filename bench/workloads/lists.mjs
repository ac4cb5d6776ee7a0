import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import express from 'express';
import { start } from 'refold';
import { signToken } from '../../dist/gateways/identity/sign-token.js';
import { percentile, range } from '../peers/work.mjs';
import { timeCommand } from '../programs.mjs';
import { withScratch } from '../scratch.mjs';
import { seeder, settle, userOf } from '../seed.mjs';
import { shop } from '../shop.mjs';

const SIZES = [10_000, 100_000];
const PAGE = 20;
const [WARM_UP_REQUESTS, MEASURED_REQUESTS] = [20, 60];
const secret = randomBytes(32).toString('hex');

// One run in four waits for an approval.
const MIX = ['hello', 'hello', 'hello', 'refund'];

const CALLERS = {
  member: { ...userOf(1), roles: [] },
  'tenant admin': { id: 'boss', tenant: userOf(1).tenant, roles: ['admin'] },
  admin: { id: 'root', roles: ['admin'] },
};

/** With how many rows each gives. A filter that matches nothing is the one that would scan the table. */
const QUERIES = [
  ['/api/runs?', PAGE],
  ['/api/runs?status=waiting_input&', PAGE],
  ['/api/runs?status=failed&', 0],
  ['/api/runs?agent_code=support&', PAGE],
  ['/api/runs?agent_code=other&', 0],
  ['/api/runs?thread_id=none&', 0],
  ['/api/threads?', PAGE],
  ['/api/approvals?', PAGE],
];

async function serveWith(runs, job) {
  await (await seeder(job, MIX))((counts) => counts.runs >= runs);
  await timeCommand(['rebuild'], job);
  await settle(job);
  const runtime = await start(shop, { env: { ...job.env, JWT_SECRET: secret } });
  const server = express().use(runtime.router).listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, stop: () => runtime.stop() };
}

/** The median for each server. They take turns, so that a slow spell of the machine falls on both. */
async function timeList(servers, path, rows, token) {
  const times = servers.map(() => []);
  for (const _ of range(WARM_UP_REQUESTS + MEASURED_REQUESTS)) {
    for (const [index, { url }] of servers.entries()) {
      const began = performance.now();
      const body = await (
        await fetch(`${url}${path}limit=${PAGE}`, { headers: { authorization: `Bearer ${token}` } })
      ).json();
      times[index].push(performance.now() - began);
      assert.deepEqual([path, body.data?.length, body.stale], [path, rows, undefined]);
    }
  }
  return times.map((ms) => percentile(ms.slice(WARM_UP_REQUESTS), 0.5));
}

export const lists = {
  stores: (hasPostgres) => [hasPostgres ? 'postgres' : 'sqlite'],
  tables: 'mysql',
  columns: ['lists', 'median_10k_ms', 'median_100k_ms', 'worst_ratio', 'worst'],
  measure: (job) =>
    withScratch(job.servers, job.store, 'mysql', async (second) => {
      const servers = [await serveWith(SIZES[0], job), await serveWith(SIZES[1], second)];
      const results = [];
      for (const [who, caller] of Object.entries(CALLERS)) {
        const token = await signToken({ secret }, { ...caller, scopes: [] });
        for (const [path, rows] of QUERIES) {
          const [small, large] = await timeList(servers, path, rows, token);
          results.push({ name: `${path.slice(0, -1)} as ${who}`, small, large, ratio: large / small });
        }
      }
      await Promise.all(servers.map(({ stop }) => stop()));
      const worst = results.toSorted((one, other) => other.ratio - one.ratio)[0];
      const median = (size) =>
        percentile(
          results.map((result) => result[size]),
          0.5,
        );
      const worst_ratio = Number(worst.ratio.toFixed(2));
      return {
        lists: results.length,
        median_10k_ms: median('small'),
        median_100k_ms: median('large'),
        worst_ratio,
        worst: worst.name,
      };
    }),
  targets: ({ worst_ratio }) => [
    { what: 'a list at 100,000 runs over the same at 10,000', value: worst_ratio, atMost: 2 },
  ],
};
