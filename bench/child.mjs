// Runs one workload on refold and sends the figures to main.mjs.
import { peakRssMb } from './peers/work.mjs';
import { WORKLOADS } from './workloads/index.mjs';

const job = JSON.parse(process.argv[2]);
const figures = await WORKLOADS[job.workload].measure(job);
process.send({ ...figures, rss_mb: peakRssMb() }, () => process.exit(0));
