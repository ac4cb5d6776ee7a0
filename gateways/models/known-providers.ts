export const DRIVERS = ['openai_compatible', 'anthropic'] as const;
export type Driver = (typeof DRIVERS)[number];

export type KnownProvider = {
  baseUrl: string;
  driver?: Driver;
  endpointPath?: string;
  defaultModel?: string;
  /** The variables that other programs read too. A provider with no `apiKey` among them needs no key. */
  usual?: { apiKey: string; baseUrl?: string; defaultModel?: string };
};

/** When only the usual variables are set, the first provider here that has a key is the default. */
export const KNOWN_PROVIDERS: ReadonlyMap<string, KnownProvider> = new Map(
  Object.entries<KnownProvider>({
    openai: {
      baseUrl: 'https://api.openai.com/v1',
      defaultModel: 'gpt-5.4-mini',
      usual: { apiKey: 'OPENAI_API_KEY', baseUrl: 'OPENAI_BASE_URL' },
    },
    anthropic: {
      baseUrl: 'https://api.anthropic.com/v1',
      driver: 'anthropic',
      defaultModel: 'claude-sonnet-4-6',
      usual: { apiKey: 'ANTHROPIC_API_KEY', baseUrl: 'ANTHROPIC_BASE_URL' },
    },
    deepseek: {
      baseUrl: 'https://api.deepseek.com/v1',
      endpointPath: '/v1/chat/completions',
      defaultModel: 'deepseek-flash',
      usual: { apiKey: 'DEEPSEEK_API_KEY' },
    },
    qwen: {
      baseUrl: 'https://dashscope.aliyuncs.com/compatible-mode/v1',
      defaultModel: 'qwen-plus',
      usual: { apiKey: 'DASHSCOPE_API_KEY' },
    },
    modelscope: {
      baseUrl: 'https://api-inference.modelscope.cn/v1',
      defaultModel: 'Qwen/Qwen3-235B-A22B-Instruct-2507',
      usual: { apiKey: 'MODELSCOPE_KEY', defaultModel: 'MODELSCOPE_MODEL' },
    },
    ollama: { baseUrl: 'http://127.0.0.1:11434/v1' },
  }),
);
