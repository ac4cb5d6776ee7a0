import { expect, test, vi } from 'vitest';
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
