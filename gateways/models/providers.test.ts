import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test, vi } from 'vitest';
import { parseModelName } from '../../aggregates/model-name.ts';
import { callModel } from './call-model.ts';
import { readProviders } from './providers.ts';

const resolve = (env, choice = {}) => readProviders(env).value.resolve(choice);

async function requestMadeWith(envAt) {
  let seen = {};
  const server = createServer(({ url, headers }, response) => {
    seen = { url, key: headers['x-api-key'] ?? headers.authorization };
    response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const model = await resolve(envAt(`http://127.0.0.1:${server.address().port}`), { model: 'm' }).value.load();
  const options = { signal: new AbortController().signal, onDelta() {}, nameCall: (id) => id };
  await callModel(model, { system: '', messages: [], tools: [] }, options);
  return seen;
}

test.each([
  [{ OPENAI_API_KEY: 'key1', ANTHROPIC_API_KEY: 'key2' }, 'openai', 'gpt-5.4-mini'],
  [{ OPENAI_API_KEY: ' ', ANTHROPIC_API_KEY: 'key2' }, 'anthropic', 'claude-sonnet-4-6'],
  [{ DEEPSEEK_API_KEY: 'key1' }, 'deepseek', 'deepseek-flash'],
  [{ DASHSCOPE_API_KEY: 'key1' }, 'qwen', 'qwen-plus'],
  [{ MODELSCOPE_KEY: 'key1', MODELSCOPE_MODEL: 'Qwen/x' }, 'modelscope', 'Qwen/x'],
  [{ OPENAI_API_KEY: 'key1', MODEL_NAME_DEFAULT_OLLAMA: 'llama' }, 'ollama', 'llama'],
  [
    { OPENAI_API_KEY: 'key1', DEEPSEEK_API_KEY: 'key2', MODEL_PROVIDER_DEFAULT: 'DeepSeek' },
    'deepseek',
    'deepseek-flash',
  ],
  [{ MODEL_BASE_URL_My_Proxy: 'http://127.0.0.1:1', MODEL_NAME_DEFAULT_MY_PROXY: 'm' }, 'my_proxy', 'm'],
])('%j defaults to %s/%s', (env, provider, model) => {
  expect(resolve(env).value).toMatchObject({ provider, model });
});

test('an env file may list providers that are not filled in', () => {
  const providers = readProviders({
    MODEL_PROVIDER_DEFAULT: 'qwen',
    MODEL_API_KEY_QWEN: 'qwen-key',
    MODEL_DRIVER_MIMO: 'openai_compatible',
    MODEL_BASE_URL_MIMO: '',
    MODEL_BASE_URL_DEEPSEEK: 'https://api.deepseek.com',
    MODEL_API_KEY_DEEPSEEK: '',
  }).value;
  expect(providers).toMatchObject({ configured: true, secrets: ['qwen-key'] });
  expect(providers.resolve({ provider: 'QWEN', model: 'qwen-max' }).value.model).toBe('qwen-max');
  expect(providers.resolve({ provider: 'mimo' }).refusal.message).toContain('MODEL_BASE_URL_MIMO');
  expect(providers.resolve({ provider: 'deepseek' }).refusal.message).toContain('MODEL_API_KEY_DEEPSEEK');
});

test('a usual base URL without its key sets nothing up', () => {
  expect(readProviders({ ANTHROPIC_BASE_URL: 'nonsense', MODEL_NAME: 'x' }).value.configured).toBe(false);
});

test.each([
  [{}, {}, 'MODEL_NOT_CONFIGURED', 'OPENAI_API_KEY'],
  [{}, { provider: 'anthropic' }, 'PROVIDER_NOT_FOUND', 'ANTHROPIC_API_KEY'],
  [{}, { provider: 'ollama', model: 'm' }, 'PROVIDER_NOT_FOUND', 'MODEL_BASE_URL_OLLAMA'],
  [{}, { provider: 'constructor' }, 'PROVIDER_NOT_FOUND', 'MODEL_BASE_URL_CONSTRUCTOR'],
  [{ MODEL_PROVIDER_DEFAULT: 'ollama' }, {}, 'MODEL_NOT_CONFIGURED', 'MODEL_NAME_DEFAULT_OLLAMA'],
])('with %j, the choice %j is refused with what to set', (env, choice, code, variable) => {
  expect(resolve(env, choice).refusal).toEqual({ code, message: expect.stringContaining(variable) });
});

test.each([
  [{ MODEL_DRIVER_X: 'SECRET' }, 'MODEL_DRIVER_X'],
  [{ MODEL_BASE_URL_X: 'SECRET' }, 'MODEL_BASE_URL_X'],
  [{ MODEL_BASE_URL_X: 'http://ada:SECRET@127.0.0.1' }, 'MODEL_BASE_URL_X'],
  [{ MODEL_API_KEY_X: 'SECRET' }, 'MODEL_BASE_URL_X'],
  [{ OPENAI_API_KEY: 'SECRET', OPENAI_BASE_URL: 'localhost:80' }, 'OPENAI_BASE_URL'],
  [{ OPENAI_API_KEY: 'SECRET\nSECRET' }, 'OPENAI_API_KEY'],
  [{ MODEL_ENDPOINT_PATH_OLLAMA: '/chat?key=SECRET' }, 'MODEL_ENDPOINT_PATH_OLLAMA'],
  [{ MODEL_PROVIDER_DEFAULT: 'SECRET' }, 'MODEL_PROVIDER_DEFAULT'],
  [{ MODEL_API_KEY_QWEN: 'SECRET', MODEL_API_KEY_OPENAI: 'SECRET' }, 'MODEL_PROVIDER_DEFAULT'],
])('%j is refused in one line that names %s', (env, variable) => {
  const { message } = readProviders(env).refusal;
  expect(message).toMatch(new RegExp(`^${variable} .*$`));
  expect(message).not.toMatch(/secret/i);
});

test.each([
  ['OPENAI_BASE_URL', '/v1/', { OPENAI_API_KEY: 'k' }, '/v1/chat/completions', 'Bearer k'],
  ['ANTHROPIC_BASE_URL', '', { ANTHROPIC_API_KEY: 'k' }, '/v1/messages', 'k'],
  ['ANTHROPIC_BASE_URL', '/v1', { ANTHROPIC_API_KEY: 'k' }, '/v1/messages', 'k'],
  ['MODEL_BASE_URL_DEEPSEEK', '', { MODEL_API_KEY_DEEPSEEK: 'k' }, '/v1/chat/completions', 'Bearer k'],
  ['MODEL_BASE_URL_DEEPSEEK', '/v1', { DEEPSEEK_API_KEY: 'k' }, '/v1/chat/completions', 'Bearer k'],
  ['MODEL_BASE_URL_X', '/a?v=1', { MODEL_ENDPOINT_PATH_X: 'talk' }, '/a/talk?v=1', undefined],
])('%s ending in %j, with %j, calls %s', async (variable, suffix, env, url, key) => {
  expect(await requestMadeWith((origin) => ({ ...env, [variable]: origin + suffix }))).toEqual({ url, key });
});

test("a provider with no key is not sent the process's Anthropic key", async () => {
  vi.stubEnv('ANTHROPIC_API_KEY', 'not-for-them');
  onTestFinished(() => vi.unstubAllEnvs());
  const seen = await requestMadeWith((origin) => ({ MODEL_BASE_URL_X: origin, MODEL_DRIVER_X: 'anthropic' }));
  expect(seen).toEqual({ url: '/v1/messages', key: '' });
});

test('models are cached, within a bound', async () => {
  const providers = readProviders({ MODEL_BASE_URL_X: 'http://127.0.0.1:1' }).value;
  const load = (model) => providers.resolve({ model }).value.load();
  const first = await load('first');
  expect(await load('first')).toBe(first);
  for (let index = 0; index < 100; index++) await load(`model-${index}`);
  expect(await load('first')).not.toBe(first);
});

test('a model name is split at its first slash', () => {
  expect(['modelscope/Qwen/x', 'gpt', 'openai/'].map(parseModelName)).toStrictEqual([
    { provider: 'modelscope', model: 'Qwen/x' },
    { model: 'gpt' },
    { provider: 'openai' },
  ]);
});
