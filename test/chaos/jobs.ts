// A job is one run that a client wants, with what must come of it: its `status`, and its `effects`, each once.

const KINDS = {
  'AG-UI turn': { agent: 'clerk', effects: ['charge', 'ship'] },
  flow: { agent: 'order', effects: ['charge', 'ship-a', 'ship-b'] },
  approval: { agent: 'refunder', effects: ['refund'] },
  delegation: { agent: 'front', effects: ['charge', 'ship'] },
  'Kafka event': { agent: 'ticket', effects: ['charge', 'ship'] },
};

const TURNS_PER_THREAD = 3;
const USERS = 20;

export function planJobs(runs, dice) {
  let turns = 0;
  return Array.from({ length: runs }, (_, index) => {
    const [id, kind] = [`job-${index}`, dice.pick(Object.keys(KINDS))];
    const { agent, effects } = KINDS[kind];
    const thread = kind === 'AG-UI turn' ? Math.floor(turns++ / TURNS_PER_THREAD) : undefined;
    const answer = kind === 'approval' ? dice.pick(['yes', 'yes', 'yes', 'no', 'never']) : undefined;
    return {
      id,
      kind,
      agent,
      user: `user-${(thread ?? index) % USERS}`,
      threadId: thread === undefined ? undefined : `thread-${thread}`,
      answer,
      copies: dice.pick([1, 1, 1, 2]),
      status: answer === 'never' ? 'waiting_input' : 'success',
      effects: answer === 'no' || answer === 'never' ? [] : effects.map((effect) => `${id}/${effect}`),
      isAcknowledged: false,
    };
  });
}
