import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';

const MOCK = ['-P', '-b', '127.0.0.1:1', '-t', 'keepalive', '-X', 'test.mock.num.brokers=1'];

export const hasKcat = () => spawnSync('kcat', ['-V']).error === undefined;

/**
 * librdkafka's mock broker, on loopback, which lives as long as kcat's input is open. It keeps its messages in memory
 * and picks its own port, so an outage is a `pause`.
 */
export async function startMockBroker() {
  const child = spawn('kcat', MOCK, { stdio: ['pipe', 'ignore', 'pipe'] });
  let said = '';
  const ended = once(child, 'close').then(([code, signal]) => `The mock broker ended with ${signal ?? code}:\n${said}`);
  const address = await new Promise((resolve, reject) => {
    child.stderr.on('data', (text) => {
      said = (said + text).slice(-2000);
      const found = /replaced with (127\.0\.0\.1:\d+)\s/.exec(said);
      if (found) resolve(found[1]);
    });
    ended.then((words) => reject(new Error(words)), reject);
  });
  return {
    address,
    /** Resolves with its last words. */
    ended,
    pause: () => void child.kill('SIGSTOP'),
    resume: () => void child.kill('SIGCONT'),
    async remove() {
      child.kill('SIGKILL');
      await ended;
    },
  };
}
