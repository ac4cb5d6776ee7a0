import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mcpServer, mcpServers } from 'refold';
import { expect, onTestFinished, test, vi } from 'vitest';
import { serverOf } from '../../src/authoring/mcp-server.ts';
import { scratchFolder } from '../harness/server.ts';

const page = readFileSync('docs/mcp-servers.md', 'utf8');
const url = 'https://example.com/mcp';

test("the manual's file gives the same servers however it was saved", () => {
  vi.stubEnv('CRM_TOKEN', 'abc');
  onTestFinished(() => vi.unstubAllEnvs());
  const [, json] = /```json\n(.*?)```/s.exec(page);
  const optionsInManual = new Function(`return ${/mcpServers\('mcp.json', (.*)\);/.exec(page)[1]}`)();
  const file = join(scratchFolder(), 'mcp.json');
  for (const saved of [json, `\uFEFF\n${json.replaceAll('  ', '\t')}\n`.replaceAll('\n', '\r\n')]) {
    writeFileSync(file, saved);
    expect(mcpServers(file, optionsInManual).map(serverOf)).toMatchObject([
      { name: 'files', args: ['-y', expect.any(String), process.cwd()], tools: { '*': { approval: true } } },
      { name: 'crm', headers: { Authorization: 'Bearer abc' } },
    ]);
  }
});

test("other clients' spellings are understood, and their approvals are not taken over", () => {
  const servers = {
    'github.com/acme/My Tools': { type: 'stdio', command: 'tools', env: { PORT: 80 }, autoApprove: ['pay'] },
    天气: { command: `bin\${/}weather`, env: { UNSET: null } },
    off: { command: 'off', disabled: true },
    old: { serverUrl: url, type: 'SSE' },
    new: { httpUrl: `\${env:NO_SUCH_VARIABLE:-${url}}`, type: 'streamable-http' },
  };
  expect(mcpServers({ servers }).map((each) => ({ ...serverOf(each), key: undefined }))).toEqual([
    { name: 'github_com_acme_My_Tools', command: 'tools', env: { PORT: '80' } },
    { name: expect.stringMatching(/^server_\w{8}$/), command: 'bin/weather', env: {} },
    { name: 'old', url, type: 'sse' },
    { name: 'new', url, type: 'http' },
  ]);
});

test("a command gets its envFile's variables as they are written, beneath its env", () => {
  const envFile = join(scratchFolder(), '.env');
  writeFileSync(envFile, `\uFEFFKEY=a\${b}\r\n\r\nPORT=1\r\n`);
  const [tools] = mcpServers({ servers: { tools: { command: 'tools', envFile, env: { PORT: 2 } } } });
  expect(serverOf(tools).env).toEqual({ KEY: `a\${b}`, PORT: '2' });
});

test.each([
  [() => mcpServers({ mcpServers: { a: { command: 'a', envFile: 'none.env' } } }), 'none.env is not a file'],
  [() => mcpServer({ name: 'a' }), 'either url or command'],
  [() => mcpServer({ name: 'a', url: 'http://example.com' }), 'url: must be an https URL'],
  [() => mcpServer({ name: 'a', url, tools: { pay: { aproval: true } } }), 'aproval'],
  [() => mcpServer({ name: 'a', url, tools: { pay: { retry: { attempts: 2 } } } }), 'could repeat a side effect'],
  [() => mcpServers({ mcpServers: { a: { url } } }, { b: {} }), 'there is no server b. It has: a'],
  [() => mcpServers({ mcpServers: { a: { command: `\${NO_SUCH_VARIABLE}` } } }), 'NO_SUCH_VARIABLE is not set'],
  [() => mcpServers({ mcpServers: { a: { url, disabledTools: ['pay'] } } }), 'it has disabledTools'],
  [() => mcpServers({ a: { url } }), 'under the key "mcpServers"'],
])('a mistake is named: %#', (make, message) => expect(make).toThrow(message));
