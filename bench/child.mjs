// Runs one workload on refold and sends the figures to main.mjs.
import { once } from 'node:events';
import { peakRssMb } from './peers/work.mjs';
import { WORKLOADS } from './workloads/index.mjs';

// By message, because a database URL among the arguments would show its password to every user of the machine.
const [job] = await once(process, 'message');
const figures = await WORKLOADS[job.workload].measure(job);
process.send({ rss_mb: peakRssMb(), ...figures }, () => process.exit(0));
