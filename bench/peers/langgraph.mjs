import assert from 'node:assert/strict';
import { AIMessage, HumanMessage } from '@langchain/core/messages';
import {
  Annotation,
  END,
  MessagesAnnotation,
  MessagesDeltaValue,
  START,
  StateGraph,
  StateSchema,
} from '@langchain/langgraph';
import { branch, join, message, range, step } from './work.mjs';

const stores = {
  async sqlite(file) {
    const { SqliteSaver } = await import('@langchain/langgraph-checkpoint-sqlite');
    const checkpointer = SqliteSaver.fromConnString(file);
    const pragma = (text) => checkpointer.db.pragma(text, { simple: true });
    checkpointer.setup();
    pragma('synchronous = FULL');
    assert.deepEqual([pragma('journal_mode'), pragma('synchronous')], ['wal', 2]);
    return { checkpointer, storedBytes: async () => pragma('page_count') * pragma('page_size') };
  },
  async postgres(connectionString, max) {
    const { PostgresSaver } = await import('@langchain/langgraph-checkpoint-postgres');
    const { default: pg } = await import('pg');
    const pool = new pg.Pool({ connectionString, max });
    const checkpointer = new PostgresSaver(pool);
    await checkpointer.setup();
    const size = 'SELECT sum(pg_total_relation_size(relid)) AS bytes FROM pg_stat_user_tables';
    return { checkpointer, storedBytes: async () => Number((await pool.query(size)).rows[0].bytes) };
  },
};

const chat = (state) =>
  new StateGraph(state)
    .addNode('reply', async () => ({ messages: [new AIMessage(message())] }))
    .addEdge(START, 'reply')
    .addEdge('reply', END);

const graphs = {
  chain10() {
    const graph = new StateGraph(Annotation.Root({ n: Annotation(), text: Annotation() }));
    for (const i of range(10)) graph.addNode(`s${i}`, ({ n }) => step(n)).addEdge(i ? `s${i - 1}` : START, `s${i}`);
    return graph.addEdge('s9', END);
  },
  fanout16() {
    const parts = Annotation({ reducer: (a, b) => a.concat(b), default: () => [] });
    const graph = new StateGraph(Annotation.Root({ n: Annotation(), text: Annotation(), parts }))
      .addNode('first', ({ n }) => step(n))
      .addNode('join', (state) => join(state.parts));
    for (const i of range(16)) {
      graph.addNode(`b${i}`, async ({ n }) => ({ parts: [await branch(n, i)] })).addEdge('first', `b${i}`);
    }
    return graph
      .addEdge(START, 'first')
      .addEdge(
        range(16).map((i) => `b${i}`),
        'join',
      )
      .addEdge('join', END);
  },
  thread: () => chat(MessagesAnnotation),
  'thread-delta': () => chat(new StateSchema({ messages: MessagesDeltaValue })),
};

export async function open({ workload, store, target, poolSize }) {
  const { checkpointer, storedBytes } = await stores[store](target, poolSize);
  const graph = graphs[workload]().compile({ checkpointer });
  const config = (id) => ({ configurable: { thread_id: id }, durability: 'sync' });
  return {
    run: (id, n) => graph.invoke({ n }, config(id)),
    load: async (id) => (await graph.getState(config(id))).values,
    turn: async (id, text) => (await graph.invoke({ messages: [new HumanMessage(text)] }, config(id))).messages,
    storedBytes,
  };
}
