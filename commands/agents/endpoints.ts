import { administersAll } from '../../aggregates/agent/access.ts';
import type { Sender } from '../../aggregates/agent/decide.ts';
import type { EndpointDraft } from '../../aggregates/agent/endpoints.ts';
import type { Agent } from '../../aggregates/agent/state.ts';
import { ok, type Result } from '../../aggregates/refusal.ts';
import type { Context } from '../context.ts';
import { change } from './change.ts';
import type { Outside } from './outside.ts';

type Saving = (context: Context, outside: Outside, sender: Sender, draft: EndpointDraft) => Promise<Result<Agent>>;

const saving =
  (type: 'CreateEndpoint' | 'ReviseEndpoint'): Saving =>
  (context, outside, sender, draft) =>
    change(context, sender, () => {
      const address = outside.checkAddress({ address: draft.address, vetted: administersAll(sender.by) }, 'address');
      return address.ok ? ok({ type, id: context.ids.uuid(), draft: { ...draft, address: address.value } }) : address;
    });

export const createEndpoint = saving('CreateEndpoint');

export const reviseEndpoint = saving('ReviseEndpoint');

export const deactivateEndpoint = (context: Context, sender: Sender, code: string): Promise<Result<Agent>> =>
  change(context, sender, () => ok({ type: 'DeactivateEndpoint', code }));
