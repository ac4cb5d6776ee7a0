// The app whose runs are recorded and then replayed.
import { app, flow } from 'refold';
import { range, step } from './peers/work.mjs';
import { shop } from './shop.mjs';

const steps = (begin) => range(10).reduce((chain, i) => chain.step(`s${i}`, ({ n }) => step(n)), begin);

export default app({ agents: shop.agents, flows: [flow({ name: 'chain10', steps })] });
