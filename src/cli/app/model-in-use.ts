import type { AppCatalog } from '../../authoring/catalog.ts';
import { accepted } from '../exit.ts';

export type ModelInUse = { model: string; scripted: boolean; note?: string };

const SET_A_KEY = 'For a real one, set OPENAI_API_KEY or ANTHROPIC_API_KEY, here or in .env.';

export function modelInUse(catalog: AppCatalog, agentCode: string): ModelInUse {
  const { provider, model } = accepted(catalog.modelFor(agentCode, {}));
  const name = `${provider}/${model}`;
  if (name !== 'refold/scripted') return { model: name, scripted: false };
  const isAgentsOwn = typeof catalog.find(agentCode)?.code.model === 'object';
  const advice = isAgentsOwn ? `For a real one, change the agent's "model".` : SET_A_KEY;
  return { model: name, scripted: true, note: `This is a scripted model, not an AI. ${advice}` };
}
