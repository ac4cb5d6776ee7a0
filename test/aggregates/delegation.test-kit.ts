import assert from 'node:assert/strict';
import { due } from '../../aggregates/delegation/due.ts';
import { step } from '../../aggregates/delegation/machine.ts';
import { evolve, initial } from '../../aggregates/delegation/state.ts';
import { initial as noRun } from '../../aggregates/run/state.ts';
import { doErrands } from '../../commands/delegations/errands.ts';
import { informParent } from '../../commands/delegations/inform-parent.ts';
import { ALLOW, creation, DrivenRun } from './run.test-kit.ts';

export const DEADLINE_MS = 600_000;

const TERMS = { requestTimeoutMs: 1000, deadlineMs: DEADLINE_MS };

export const agentNode = { key: 'hire', type: 'agent', config: { target: 'peer', ...TERMS } };

export const groupNode = (size, requiredSuccesses, onSettle = 'cancel') => ({
  key: 'hire',
  type: 'agent_group',
  config: {
    strategy: 'quorum',
    requiredSuccesses,
    onSettle,
    members: Array.from({ length: size }, (_, index) => ({ key: `m${index}`, target: `peer${index}`, ...TERMS })),
  },
});

/** A run of one node that delegates, with its delegations, and the use cases that carry word between them. */
export class Parent extends DrivenRun {
  delegations = new Map();
  histories = new Map();
  context = {
    runs: {
      // The test plays the children, which have no runs.
      load: async () => noRun,
      send: async (_id, command) => ({ ...this.send(command), value: { state: this.run } }),
    },
    delegations: { send: async (id, command) => this.tell(id, command) },
  };

  constructor(node) {
    const graph = { entry_node: node.key, nodes: [node], edges: [] };
    super({ agentCode: 'support', description: '', scopes: [], onBusy: 'queue', graph });
    this.send(creation());
    for (const path of this.run.ready)
      this.review({ path }, { ...ALLOW, route: { agentCode: path, selectionReason: '' } });
  }

  tell(id, command) {
    const before = this.delegations.get(id) ?? initial;
    const { value, decision } = step(before, { ...command, at: new Date(this.nowMs).toISOString() });
    if (!decision.ok) return decision;
    const after = decision.value.reduce(evolve, before);
    assert.equal(value, after.status, 'the machine and the reducer agree');
    this.delegations.set(id, after);
    this.histories.set(id, [...(this.histories.get(id) ?? []), ...decision.value]);
    return decision;
  }

  doErrands(run = this.run) {
    return doErrands(this.context, run);
  }

  inform(delegation) {
    return informParent(this.context, delegation);
  }

  /** Gives the number of the exchange. */
  begin(id, workerId = 'worker') {
    const { exchanges, exchange } = this.delegations.get(id);
    this.tell(id, { type: 'BeginExchange', number: exchanges + 1, workerId, from: exchange?.workerId ?? null });
    return this.delegations.get(id).exchanges;
  }

  exchange(id, task) {
    return this.tell(id, {
      type: 'EndExchange',
      number: this.begin(id),
      result: { task: { taskId: 'task', ...task } },
    });
  }

  /** Does all that is owed between the run and its delegations. */
  async settle() {
    for (;;) {
      const uninformed = [...this.delegations.values()].find((delegation) => due(delegation)?.inform);
      if (uninformed) await this.inform(uninformed);
      else if (this.run.delegating.errands.isEmpty()) return [...this.delegations.keys()];
      else await this.doErrands();
    }
  }
}
