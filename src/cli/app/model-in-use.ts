import { isLanguageModel } from '../../../gateways/models/language-model.ts';
import type { AppCatalog } from '../../authoring/catalog.ts';
import { accepted } from '../exit.ts';

type ModelInUse = { model: string; scripted: boolean; note?: string };

const SET_A_KEY = 'For a real one, set OPENAI_API_KEY or ANTHROPIC_API_KEY, here or in .env.';

export function modelInUse(catalog: AppCatalog, agentCode: string): ModelInUse {
  const models = catalog.models.ofAgent(agentCode, {}).map(({ model }) => accepted(model));
  const names = new Set(models.map(({ provider, model }) => `${provider}/${model}`));
  const name = [...names].join(', ') || 'none';
  if (!names.has('refold/scripted')) return { model: name, scripted: false };
  const { code, nodes } = catalog.find(agentCode) ?? {};
  const isAgentsOwn = [code, ...(nodes?.values() ?? [])].some((each) => [each?.model].flat().some(isLanguageModel));
  const advice = isAgentsOwn ? `For a real one, change the agent's "model".` : SET_A_KEY;
  return { model: name, scripted: true, note: `This is a scripted model, not an AI. ${advice}` };
}
