import { Mastra } from '@mastra/core/mastra';
import { createStep, createWorkflow } from '@mastra/core/workflows';
import { PostgresStore } from '@mastra/pg';
import { z } from 'zod';
import { branch, join, range, step } from './work.mjs';

const Input = z.object({ n: z.number() });
const Output = z.object({ n: z.number(), text: z.string() });
const define = (id, body, inputSchema = Input) =>
  createStep({ id, inputSchema, outputSchema: Output, execute: ({ inputData }) => body(inputData) });

const shapes = {
  chain10: (flow) => range(10).reduce((f, i) => f.then(define(`s${i}`, ({ n }) => step(n))), flow),
  fanout16: (flow) =>
    flow
      .then(define('first', ({ n }) => step(n)))
      .parallel(range(16).map((i) => define(`b${i}`, ({ n }) => branch(n, i))))
      .then(define('join', (parts) => join(Object.values(parts)), z.record(z.string(), Output))),
};

export async function open({ workload, target, poolSize }) {
  const flow = shapes[workload](createWorkflow({ id: workload, inputSchema: Input, outputSchema: Output })).commit();
  const storage = new PostgresStore({ id: 'peers', connectionString: target, max: poolSize });
  await storage.init();
  const workflow = new Mastra({ workflows: { flow }, storage, logger: false }).getWorkflow('flow');
  return {
    async run(runId, n) {
      const outcome = await (await workflow.createRun({ runId })).start({ inputData: { n } });
      if (outcome.status !== 'success') throw new Error(`run ended as ${outcome.status}`, { cause: outcome.error });
      return outcome.result;
    },
    load: async (runId) => (await workflow.getWorkflowRunById(runId)).result,
  };
}
