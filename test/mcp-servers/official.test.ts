import { existsSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { LLMock } from '@copilotkit/aimock';
import { agent, app, mcpServer, mcpServers } from 'refold';
import { expect, onTestFinished, test } from 'vitest';
import { open, scratchFolder } from '../harness/server.ts';
import { ask, obedientModel } from './mock-server.ts';

const programOf = (name) => resolve(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const PATIENT = { LIMIT_MCP_START_MS: '60000' };

const isAlive = (pid) => {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
};

test('the filesystem server, guarded as in the manual, writes only once approved, comes back, and ends with the runtime', async () => {
  const folder = realpathSync(scratchFolder());
  const [, source] = /mcpServer\((\{.*?\n\})\);/s.exec(readFileSync('docs/mcp-servers.md', 'utf8'));
  const files = mcpServer({
    ...new Function(`return ${source}`)(),
    command: 'sh',
    args: ['-c', 'echo $$ > pid; exec "$@"', 'sh', process.execPath, programOf('filesystem'), folder],
    cwd: folder,
  });
  const pid = () => Number(readFileSync(join(folder, 'pid'), 'utf8'));
  const served = app({ agents: [agent({ name: 'clerk', model: obedientModel(), services: [files] })] });
  const { runtime } = await open(served, { env: PATIENT });
  const path = join(folder, 'note.txt');
  const { id, interrupts } = await ask(runtime, [['files_write_file', { path, content: 'Milk' }]]);
  expect(existsSync(path)).toBe(false);
  await runtime.resume(id, [{ interruptId: interrupts[0].id, status: 'resolved', payload: { approved: true } }]);
  expect(readFileSync(path, 'utf8')).toBe('Milk');

  const first = pid();
  process.kill(first);
  const read = () => ask(runtime, [['files_read_text_file', { path }]]);
  await expect
    .poll(read, { timeout: 30_000 })
    .toMatchObject({ tools: ['files_read_text_file', 'files_write_file'], results: ['Milk'] });
  expect([pid() === first, isAlive(pid())]).toEqual([false, true]);
  await runtime.stop();
  expect(isAlive(pid())).toBe(false);
}, 90_000);

test("the everything server's images and structured results reach a provider, and its secrets do not", async () => {
  const provider = new LLMock({ host: '127.0.0.1', port: 0, strict: true });
  const toolCalls = [
    { id: 'c1', name: 'all_get-tiny-image', arguments: {} },
    { id: 'c2', name: 'all_get-structured-content', arguments: { location: 'Chicago' } },
    { id: 'c3', name: 'all_get-env', arguments: {} },
  ];
  provider.on({ predicate: ({ messages }) => messages.some(({ role }) => role === 'tool') }, { content: 'Seen.' });
  provider.on({ userMessage: 'Look' }, { toolCalls });
  await provider.start();
  onTestFinished(() => provider.stop());
  const all = { command: process.execPath, args: [programOf('everything')], env: { API_KEY: 'a-key-of-its-own' } };
  const served = app({ agents: [agent({ name: 'clerk', services: mcpServers({ mcpServers: { all } }) })] });
  const env = { ...PATIENT, OPENAI_API_KEY: 'key', OPENAI_BASE_URL: `${provider.url}/v1` };
  const { runtime } = await open(served, { env });
  expect((await runtime.run('clerk', 'Look')).output).toBe('Seen.');
  const [image, structured, variables, files] = provider.getRequests().at(-1).body.messages.slice(-4);
  expect(image.content).toContain('[image attached]');
  expect(JSON.parse(structured.content)).toHaveProperty('temperature');
  expect(JSON.parse(variables.content).API_KEY).toBe('[hidden]');
  expect(files).toMatchObject({
    role: 'user',
    content: [{ type: 'text' }, { image_url: { url: expect.stringMatching(/^data:image\/png;base64,iVBOR/) } }],
  });
}, 90_000);

test.each([
  ['somewhat', 5.5, { LIMIT_TOOL_RESULT_BYTES: String(5 * 2 ** 20) }, 'invalid_result'],
  ['far', 6, { LIMIT_TOOL_RESULT_BYTES: '100000' }, 'MCP_TRANSPORT_FAILED'],
])(
  "a started server's answer that is %s past the limit is refused by the limit's name",
  async (_how, mib, env, code) => {
    const folder = realpathSync(scratchFolder());
    const [large, small] = [join(folder, 'large.txt'), join(folder, 'small.txt')];
    writeFileSync(large, 'x'.repeat(mib * 2 ** 20));
    writeFileSync(small, 'Milk');
    const tools = { read_text_file: { readOnly: true } };
    const files = mcpServer({
      name: 'files',
      command: process.execPath,
      args: [programOf('filesystem'), folder],
      tools,
    });
    const served = app({ agents: [agent({ name: 'clerk', model: obedientModel(), services: [files] })] });
    const { runtime } = await open(served, { env: { ...PATIENT, ...env } });
    const read = async (path) => (await ask(runtime, [['files_read_text_file', { path }]])).results[0];
    const refusal = await read(large);
    for (const words of ['LIMIT_TOOL_RESULT_BYTES', code]) expect(JSON.stringify(refusal)).toContain(words);
    expect(await read(small)).toBe('Milk');
  },
  90_000,
);
