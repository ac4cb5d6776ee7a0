import { expect, test, vi } from 'vitest';
import { StoreUnavailable } from '../../commands/ports.ts';
import { secretHider } from '../secrets.ts';
import { createLogger } from './logger.ts';

test('a log line is JSON that holds no secret and nothing that a terminal obeys', () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const text = 'a\u001b[2J\u009b\u202e\nb';
  createLogger('info', secretHider(['a-long-enough-secret'])).warn({ text }, 'key a-long-enough-secret');
  const [line] = write.mock.calls[0];
  write.mockRestore();
  expect(line).toMatch(/^[ -~]+\n$/);
  expect(JSON.parse(line)).toMatchObject({ level: 'warn', text, msg: 'key [hidden]' });
});

test('an outage is told of once, however many requests meet it, and other failures each time', () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const logger = createLogger('info', (text) => text);
  for (const Kind of [StoreUnavailable, Error, StoreUnavailable, Error])
    logger.error({ err: new Kind('No.') }, 'Failed.');
  const kinds = write.mock.calls.map(([line]) => JSON.parse(line).err.type);
  write.mockRestore();
  expect(kinds).toEqual(['StoreUnavailable', 'Error', 'Error']);
});
