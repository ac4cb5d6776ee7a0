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
  const address = await new Promise((resolve, reject) => {
    let said = '';
    child.stderr.on('data', (text) => {
      said = (said + text).slice(-2000);
      const found = /replaced with (127\.0\.0\.1:\d+)\s/.exec(said);
      if (found) resolve(found[1]);
    });
    child.on('error', reject).on('exit', () => reject(new Error(`The mock broker did not start:\n${said}`)));
  });
  return {
    address,
    pause: () => void child.kill('SIGSTOP'),
    resume: () => void child.kill('SIGCONT'),
    async remove() {
      if (child.kill('SIGKILL')) await once(child, 'exit');
    },
  };
}
