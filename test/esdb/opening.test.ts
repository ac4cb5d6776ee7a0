import { inspect } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { behindProxy } from '../contracts/faulty-proxy.ts';
import { closedAfterTest } from '../contracts/temporary-folder.ts';
import { startEsdbDouble } from './double.ts';

const withLogin = (url) => url.replace('//', '//ada:s3cret@');

async function expectRefusal(url, advice) {
  const warn = vi.spyOn(console, 'warn');
  onTestFinished(() => warn.mockRestore());
  const error = await openEventStore(url).then(
    (store) => store.close(),
    (thrown) => thrown,
  );
  expect(error?.message).toMatch(advice);
  expect(error.message).toMatch(/^.*EVENT_STORE_URL.*$/);
  expect(inspect(error, { depth: 9 })).not.toContain('cret');
  expect(warn).not.toHaveBeenCalled();
}

test.each([
  ['esdb://', /must read/],
  ['esdb://ada:s3@cret@HOST', /percent-encoded/],
  ['esdb://ada:s3:cret@HOST', /percent-encoded/],
  ['esdb://ada:s3?cret@HOST', /percent-encoded/],
  ['esdb://ada:s3%cret@HOST', /%25/],
  ['esdb://ada:s3cret@HOST/database', /must read/],
  ['esdb://ada:s3cret@HOST?password=s3cret', /unknown option/],
  ['esdb://ada:s3cret@HOST?tls=no', /true or false/],
  ['esdb://ada:s3cret@HOST?tlsVerifyCert=false', /tlsCAFile/],
  ['esdb://ada:s3cret@HOST?tlsCAFile=missing.pem', /not found/],
  ['esdb://ada:s3cret@HOST?defaultDeadline=0', /milliseconds/],
  ['esdb://ada:s3cret@HOST?tls=false&streamPrefix=a:log', /streamPrefix must/],
  ['esdb://ada:s3cret@HOST?tls=false&streamPrefix=$ce', /streamPrefix must/],
  ['esdb://ada:s3cret@HOST', /needs \?tls=false/],
])('%s is refused in one line, without its password', async (url, advice) => {
  const { port } = await startEsdbDouble();
  await expectRefusal(url.replace('HOST', `127.0.0.1:${port}`), advice);
});

test('a server that refuses, or never answers, is named in one line', async () => {
  const proxy = await behindProxy((await startEsdbDouble()).url);
  const url = withLogin(proxy.url);
  proxy.refuse(true);
  await expectRefusal(url, `Cannot open esdb://127.0.0.1:${proxy.port}: the connection to EventStoreDB failed`);
  await expectRefusal(`${url.replace('esdb', 'esdb+discover')}&maxDiscoverAttempts=1`, /connection .* failed/);
  proxy.refuse(false);
  proxy.swallowAnswers(true);
  await expectRefusal(`${url}&defaultDeadline=100`, /did not answer in time/);
});

test.each([
  [
    'a newer format',
    ({ log }) => log.write('refold:format', 'Format', { refoldFormat: 2 }),
    /format 2.*Upgrade refold/,
  ],
  ["another application's stream", ({ log }) => log.write('refold:format', 'Note', 'text'), /another streamPrefix/],
  ['a user who may not read $all', (node) => Object.assign(node, { mayReadAll: false }), /may read \$all/],
])('%s is refused, and nothing is written', async (_, prepare, advice) => {
  const node = await startEsdbDouble();
  prepare(node);
  const before = [...node.log.events];
  await expectRefusal(withLogin(node.url), advice);
  expect(node.log.events).toEqual(before);
});

test("a server that gives no positions with a stream's events is refused", async () => {
  const node = Object.assign(await startEsdbDouble(), { hasStreamPositions: false });
  await expectRefusal(node.url, /too old/);
});

test('processes that start at once create one store', async () => {
  const { url, log } = await startEsdbDouble();
  await Promise.all([1, 2, 3].map(() => closedAfterTest(openEventStore(withLogin(url)))));
  expect(log.readStream('refold:format')).toHaveLength(1);
});
