import { testKills } from './kills.ts';

testKills('anthropic');
