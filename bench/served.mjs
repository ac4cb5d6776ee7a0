// The app that the nodes of `workers` and `streams` serve.
import { setTimeout as sleep } from 'node:timers/promises';
import { agent, app, flow } from 'refold';
import { endTalk, talkingModel } from './talker.mjs';

const slowChain = flow({
  name: 'slow-chain',
  steps: (begin) =>
    [...Array(10).keys()].reduce((steps, i) => steps.step(`s${i}`, ({ n }) => sleep(200, { n: n + 1 })), begin),
});

const model = process.env.MODEL_BASE_URL_MOCK ? 'mock/talker' : talkingModel;
process.on('message', endTalk);

export default app({ agents: [agent({ name: 'talker', instructions: 'Talk.', model })], flows: [slowChain] });
